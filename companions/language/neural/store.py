"""Where converted models are kept, and how one gets there from the hub or from a folder."""

import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import zlib
from functools import cache
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_dir

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
"""The default encoder, and the model that the reader was tuned from."""

# What we trained fits these exact weights only.
_REVISIONS = {BASE_MODEL: "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"}
_LAYOUT = 1
_FILES = [
    "config.json",
    "model.safetensors",
    "tokenizer.json",
    "sentencepiece.bpe.model",
    "sentence_bert_config.json",
    "1_Pooling/config.json",
]
_FETCH_SECONDS = 3600
_CHECKSUMS = "checksums.json"


class ModelError(Exception):
    """The model cannot be had or is of a kind that we cannot run."""


def cache_dir() -> Path:
    usual = user_cache_dir("memory-admin", appauthor=False, opinion=False)
    return Path(os.environ.get("MEMORY_ADMIN_CACHE_DIR") or usual).expanduser()


def converted_folder(source: str, tuning: Path | None = None) -> Path:
    """Where the converted model is or will be. The folder appears whole or not at all."""
    identity = f"{_LAYOUT} {source}"
    weights = Path(source).expanduser() / "model.safetensors"
    if weights.is_file():
        identity = f"{_LAYOUT} {weights.resolve()} {weights.stat().st_size} {weights.stat().st_mtime_ns}"
    if tuning:
        identity += _digest(tuning)
    label = re.sub(r"[^\w.-]", "_", Path(source).name)[:60]
    return cache_dir() / "models" / f"{label}-{hashlib.sha256(identity.encode()).hexdigest()[:10]}"


@cache
def _digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def has_checksums(folder: Path) -> bool:
    """A folder that an earlier release converted has none, and only loading it can show damage."""
    return (folder / _CHECKSUMS).exists()


def is_intact(folder: Path) -> bool:
    try:
        expected = json.loads((folder / _CHECKSUMS).read_bytes())
        return all(_checksum(folder / name) == checksum for name, checksum in expected.items())
    except (OSError, ValueError):
        return False


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def obtain(source: str, tuning: Path | None = None) -> Path:
    """The converted model, fetched and converted first unless it is there and intact."""
    target = converted_folder(source, tuning)
    if not is_intact(target):
        # Converting takes about a gigabyte for a moment, which a child process hands back in full.
        child = subprocess.run(
            [sys.executable, "-m", __name__, source, *([str(tuning)] if tuning else [])],
            env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "HF_HUB_DISABLE_PROGRESS_BARS": "1"},
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=_FETCH_SECONDS,
        )
        if not is_intact(target):
            raise ModelError(child.stdout.strip() or f"the conversion ended with status {child.returncode}")
    return target


def _install(source: str, tuning: Path | None = None) -> None:
    from companions.language.neural.conversion import convert

    target = converted_folder(source, tuning)
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if is_intact(target):
            return
        draft = Path(f"{target}.draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            convert(original_folder(source), draft, tuning)
            (draft / _CHECKSUMS).write_text(json.dumps({path.name: _checksum(path) for path in draft.iterdir()}))
            shutil.rmtree(target, ignore_errors=True)
            draft.rename(target)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def original_folder(source: str) -> Path:
    folder = Path(source).expanduser()
    if folder.is_dir():
        return folder
    if not re.fullmatch(r"\w[\w.-]*(/[\w.-]+)?", source):
        raise ModelError("it is neither a folder nor the name of a model on the hub")
    from huggingface_hub import snapshot_download

    def download() -> Path:
        return Path(snapshot_download(source, revision=_REVISIONS.get(source), allow_patterns=_FILES))

    folder = download()
    if damaged := [folder / name for name in _FILES if _is_damaged_download(folder / name)]:
        for link in damaged:
            link.resolve().unlink()
            link.unlink()
        return download()
    return folder


def _is_damaged_download(link: Path) -> bool:
    """The hub's client never checks its cache, but links to files named by their SHA-256, or by their hash in Git."""
    name = link.resolve().name
    if not link.exists() or not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", name):
        return False
    digest = hashlib.sha256() if len(name) == 64 else hashlib.sha1(b"blob %d\0" % link.stat().st_size)
    with link.open("rb") as file:
        return hashlib.file_digest(file, lambda: digest).hexdigest() != name


if __name__ == "__main__":
    try:
        _install(sys.argv[1], *map(Path, sys.argv[2:]))
    except Exception as error:
        print(f"{type(error).__name__}: {error}")
        sys.exit(1)
