"""The REST API. A route checks what its key reaches, and calls one function."""
