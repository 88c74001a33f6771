"""Fetching, converting and running the transformer models behind the encoder and the reranker."""
