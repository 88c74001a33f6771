"""The examples from which the reader learns, and the commands that train and score it."""
