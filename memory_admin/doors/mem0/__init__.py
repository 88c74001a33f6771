"""The routes that `mem0.MemoryClient` calls."""
