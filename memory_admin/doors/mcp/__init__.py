"""MCP, over HTTP and on stdio. The SDK is imported when the first agent connects."""
