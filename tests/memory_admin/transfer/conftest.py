import pytest

from memory_admin.queue import spool
from memory_admin.transfer import importing, reading


@pytest.fixture(autouse=True)
def spooled(settings, tmp_path, monkeypatch):
    """Lists the uploads that are on disk."""
    settings.DATA_DIR = tmp_path
    monkeypatch.setattr(spool, "_open", {})
    return lambda: list(tmp_path.glob("imports/*/*"))


@pytest.fixture
def small_batches(monkeypatch):
    monkeypatch.setattr(reading, "BATCH_ITEMS", 2)
    monkeypatch.setattr(reading, "BATCH_MEMORIES", 1)
    monkeypatch.setattr(importing, "STEP_SECONDS", 0)
    monkeypatch.setattr(importing, "REST_SECONDS", 0)
