"""What lines of chat do to facts that are known: they show one, end one, or neither."""
