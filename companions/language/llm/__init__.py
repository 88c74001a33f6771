"""The optional LLM: any server that speaks the OpenAI protocol. The SDK is imported when it is first used."""

from companions.language.llm.asking import Model
from companions.language.llm.client import Endpoint, async_client, configured, sync_client
from companions.language.llm.trouble import Trouble

__all__ = ["Endpoint", "Model", "Trouble", "async_client", "configured", "sync_client"]
