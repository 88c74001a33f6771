"""The trained reader: it marks the values in a line, and says what is claimed of each. docs/reader.md is its card."""
