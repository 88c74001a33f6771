"""Memories for clients that place them by user, agent and run, as mem0's does."""
