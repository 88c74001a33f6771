"""OAuth for MCP, so that an assistant can connect with only an address. Authlib is imported when the first one does."""
