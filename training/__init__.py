"""Examples and commands that make the weights shipped with the package."""
