import pytest

from companions.conversations.readers import decoding, records


@pytest.fixture
def small_records(monkeypatch):
    """Every conversation is then too large to hold in memory."""
    monkeypatch.setattr(decoding, "CHUNK_BYTES", 64)
    monkeypatch.setattr(records, "WHOLE_CHARACTERS", 200)
