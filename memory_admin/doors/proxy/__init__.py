"""The OpenAI-compatible proxy: it logs the new turn, adds the context, asks the LLM and logs the reply."""
