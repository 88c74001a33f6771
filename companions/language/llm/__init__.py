"""The optional LLM: any server that speaks the OpenAI protocol. The SDK is imported when it is first used."""

from companions.language.llm.client import Endpoint, async_client, configured, sync_client

__all__ = ["Endpoint", "async_client", "configured", "sync_client"]
