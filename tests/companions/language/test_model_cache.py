import hashlib
import os
import threading
from pathlib import Path

import pytest

from companions.language.encoder import Encoder
from companions.language.neural import registry, store
from tests.companions.language.test_encoder import write_model
from tests.services import eventually


@pytest.fixture
def source(tmp_path, monkeypatch):
    """A converted model. Converting is done in this process, which has its libraries loaded already."""

    def obtain(source, tuning):
        store._install(source, tuning)
        return store.converted_folder(source, tuning)

    monkeypatch.setenv("MEMORY_ADMIN_CACHE_DIR", str(tmp_path / "cache"))
    monkeypatch.setattr(registry, "obtain", obtain)
    write_model(tmp_path / "model")
    store._install(str(tmp_path / "model"))
    return str(tmp_path / "model")


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


def zero(path):
    path.write_bytes(bytes(path.stat().st_size))


@pytest.mark.parametrize("damage", [cut, zero, Path.unlink])
def test_damage_to_any_cached_file_is_repaired(source, damage):
    folder = store.converted_folder(source)
    whole = {path: path.read_bytes() for path in folder.iterdir() if path.name != "checksums.json"}
    for path in whole:
        damage(path)
        assert registry.Registry(Encoder).get(source) and path.read_bytes() == whole[path], path.name


def test_a_folder_without_checksums_is_used_as_it_is_until_it_fails_to_load(source):
    folder = store.converted_folder(source)
    (folder / "checksums.json").unlink()
    assert registry.Registry(Encoder).peek(source) and not store.has_checksums(folder)
    cut(folder / "model.bin")
    assert registry.Registry(Encoder).get(source) and store.is_intact(folder)


def test_work_goes_on_without_a_model_whose_repair_is_slow_and_its_state_says_so(source, monkeypatch, caplog):
    downloaded, obtain, models = threading.Event(), registry.obtain, registry.Registry(Encoder)
    monkeypatch.setattr(registry, "obtain", lambda *model: downloaded.wait() and obtain(*model))
    monkeypatch.setattr(registry, "REPAIR_WAIT_SECONDS", 0.01)
    cut(store.converted_folder(source) / "model.bin")
    assert (models.peek(source), models.get(source), models.state(source)) == (None, None, "loading")
    assert "is damaged" in caplog.text
    downloaded.set()
    assert eventually(lambda: models.peek(source)) and models.state(source) == "ready"


def test_only_a_damaged_download_is_fetched_again(tmp_path, monkeypatch):
    files = {
        "model.safetensors": (b"weights", hashlib.sha256(b"weights").hexdigest()),
        "config.json": (b"{}", "9e26dfeeb6e641a33dae4961196235bdb965b21b"),  # `git hash-object`
    }
    fetched = []

    def download(name, **options):
        """Like the hub's client, it fetches what is missing and trusts what is there."""
        for name, (content, digest) in files.items():
            if not (tmp_path / name).exists():
                fetched.append(name)
                (tmp_path / digest).write_bytes(content)
                (tmp_path / name).symlink_to(digest)
        return tmp_path

    monkeypatch.setattr("huggingface_hub.snapshot_download", download)
    store.original_folder("someone/model")
    for name, (content, _) in files.items():
        fetched.clear()
        cut(tmp_path / name)
        assert (store.original_folder("someone/model") / name).read_bytes() == content and fetched == [name]
