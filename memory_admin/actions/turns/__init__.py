"""A turn in a chat whose client keeps the history and sends it again each time. A door starts at `exchange`."""
