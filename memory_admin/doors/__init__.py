"""The doors: REST, the chat proxy, mem0 and MCP. Each parses a request, calls one action, and formats the answer."""
