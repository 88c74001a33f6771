"""mem0 OSS for benchmarks.peers, run by its own environment's Python: a JSON command a line, an answer a line."""

import json
import os
import sys
import time

os.environ.update(MEM0_TELEMETRY="False", MEM0_DIR=sys.argv[1])
answers, sys.stdout = sys.stdout, sys.stderr

from mem0 import Memory  # noqa: E402


def give_keywords(memory: Memory, folder: str) -> None:
    """Its keyword search, which it would go without, silently, if a download failed.

    All that fastembed downloads for BM25 is a list of stop words, and spaCy has one.
    """
    import en_core_web_sm  # noqa: F401
    from fastembed import SparseTextEmbedding
    from spacy.lang.en.stop_words import STOP_WORDS

    bm25 = SparseTextEmbedding("Qdrant/bm25", specific_model_path=folder, stopwords=STOP_WORDS)
    memory.vector_store._bm25_encoder = bm25


def main(folder: str, encoder: str, extras: str) -> None:
    if extras == "none":
        sys.modules.update(dict.fromkeys(["spacy", "fastembed"]))  # Importing them now fails, as if they were missing.
    memory = Memory.from_config(
        {
            "embedder": {"provider": "huggingface", "config": {"model": encoder}},
            "vector_store": {
                "provider": "qdrant",
                "config": {"path": f"{folder}/qdrant", "on_disk": True, "embedding_model_dims": 384},
            },
            # It insists on having one, and never calls it with infer=False.
            "llm": {"provider": "openai", "config": {"api_key": "unused", "openai_base_url": "http://127.0.0.1:1"}},
            "history_db_path": f"{folder}/history.db",
        }
    )
    if extras == "keywords":
        give_keywords(memory, folder)
    for line in sys.stdin:
        command, found = json.loads(line), []
        started = time.perf_counter()
        if "query" in command:
            results = memory.search(command["query"], filters={"user_id": command["user"]}, top_k=10)["results"]
            found = [result["metadata"]["line"] for result in results]
        for one in command.get("lines", ()):
            said = [{"role": "user", "content": f"{one['speaker']}: {one['text']}" if one["speaker"] else one["text"]}]
            memory.add(said, user_id=command["user"], metadata={"line": one["id"]}, infer=False)
        print(json.dumps({"seconds": time.perf_counter() - started, "found": found}), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
