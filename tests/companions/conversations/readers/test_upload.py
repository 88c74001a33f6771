import gzip
import random
import struct
import zipfile
from contextlib import suppress
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.readers import archive, decoding, documents
from companions.conversations.readers.problems import TooLarge, Unreadable
from tests.export_samples import as_json, as_lines, chatgpt, read, zipped

EXPORT = as_json([chatgpt("a", "One", "Two")])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\xef\xbb\xbf \r\n", "empty"),
        (b"[]", "empty"),
        (b'{"colour": "red"}', "Unknown format"),
        (b"[1, 2, 3]", "Unknown format"),
        (random.Random(1).randbytes(3000), "Unknown format"),
        (bytes(3000), "Unknown format"),
        (b"%PDF-1.7\n", "PDF is not"),
        (gzip.compress(EXPORT, mtime=0), "gzip is not"),
        (b"<!DOCTYPE html><p>Hi", "HTML"),
        (b"city,rain\nOslo,12\nRome,3\n", "no header names"),
        (EXPORT[:-40], "cut off"),
        (zipped({"conversations.json": EXPORT})[:-30], "zip file is cut off"),
        (zipped({"conversations.json": EXPORT[:-40]}), "conversations.json: The file is cut off"),
        (zipped({"conversations.json": EXPORT}, zipfile.ZIP_BZIP2), "unusual compression"),
        (zipped({"photo.png": "x"}), "holds no conversations"),
        (zipped({"[Content_Types].xml": "x"}), "office document"),
        (as_json({"format": "memory-admin", "version": 99}), "format version 99"),
        ("Привет, как дела".encode("cp1251"), "“encoding” option"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(content, cause):
    with pytest.raises(Unreadable, match=cause):
        read(content)


def test_our_own_export_is_recognised_whatever_format_is_asked_for():
    export = as_json({"messages": [{"role": "user", "text": "Hi"}], "version": "1", "format": "memory-admin"})
    assert read(export).format == read(export, format="messages").format == "memory-admin"


def test_a_zip_that_unpacks_to_too_much_is_refused_unread():
    packed = bytearray(zipped({"conversations.json": EXPORT}))
    struct.pack_into("<I", packed, packed.rindex(b"PK\x01\x02") + 24, 3 * 1024**3)
    with pytest.raises(TooLarge, match="2 GB"):
        read(bytes(packed))


@given(st.sampled_from([EXPORT, zipped({"conversations.json": EXPORT}), b'role,text\nuser,"Hi"\n']), st.data())
def test_a_damaged_file_is_read_or_refused_and_never_crashes(content, data):
    damaged = bytearray(content)
    for _ in range(data.draw(st.integers(1, 3))):
        damaged[data.draw(st.integers(0, len(damaged) - 1))] = data.draw(st.integers(0, 255))
    with suppress(Unreadable):
        assert all(text.encode() and "\0" not in text for text in read(bytes(damaged)).texts)


def test_nuls_and_lone_surrogates_are_replaced_and_counted():
    result = read(b'{"role": "user", "text": "a\\u0000b\\ud800c\\udc00d\x00 \\ud83d\\ude00"}')
    assert result.texts == ["a\ufffdb\ufffdc\ufffdd\ufffd 😀"]
    assert result.reasons == {"replaced_characters": 4}


def test_an_encoding_can_be_named_and_a_guessed_one_is_reported():
    assert read("Привет, как дела".encode("cp1251"), encoding="cp1251").texts == ["Привет, как дела"]
    late = read(("plain words\n\n" * 30_000 + "Déjà vu").encode("cp1252"))
    assert late.texts[-1].endswith("Déjà vu")
    assert late.reasons == {"western_encoding": 1}
    with pytest.raises(Unreadable, match="not a known encoding"):
        read("Hi", encoding="zlib")


def test_a_zip_may_mix_formats():
    files = {"a.json": "{}", "b.jsonl": as_lines({"role": "user", "text": "Hi"}), "c.md": "# Notes", "d.png": "x"}
    result = read(zipped(files))
    assert (result.texts, result.reasons) == (["Hi", "# Notes"], {"other_file": 2})


@pytest.mark.parametrize(
    "prose", ["[10:02] Woke up", "[a link](x) first", "Well, yes.\nNo, never.\n", '# Setup\n```\n{"a": 1}\n```\nDone']
)
def test_prose_that_resembles_data_is_a_document(prose):
    assert {line.kind for line in read(prose).lines} == {"document"}


@given(st.lists(st.sampled_from(["word ", "End. ", "\n", "\n\n", "# Title\n", "x" * 700]), max_size=80))
def test_fragments_are_bounded_and_lose_nothing(pieces):
    text = "".join(pieces)
    fragments = list(documents.fragments(text.splitlines(keepends=True)))
    assert "".join("".join(fragments).split()) == "".join(text.split())
    assert all(len(fragment) <= documents.LONGEST for fragment in fragments)


def test_editing_one_section_changes_one_fragment():
    notes = "# Garden\n\nBeans need poles.\n\n## Shed\n\nThe key is blue.\n\n## Pond\n\nTwo frogs.\n"
    assert len(set(read(notes.replace("blue", "red")).ids) - set(read(notes).ids)) == 1


def nested(content, depth):
    return nested(zipped({"inner.zip": content}), depth - 1) if depth > 1 else content


def test_zips_may_be_inside_zips_to_a_limit():
    export = zipped({"conversations.json": EXPORT, "file-1.zip": "an attachment", "notes.md": "# Attached"})
    result = read(zipped({"activity/part-1.zip": nested(export, archive.MAX_DEPTH - 1), "diary.md": "# Diary"}))
    assert (result.texts, result.reasons) == (["One", "Two", "# Diary"], {"other_file": 2})
    with pytest.raises(Unreadable, match="nested more than 3 deep"):
        read(nested(export, archive.MAX_DEPTH + 1))
    with pytest.raises(Unreadable, match="cut off or damaged"):
        read(nested(export[:-30], 2))


def test_zips_inside_a_zip_share_its_limits(monkeypatch):
    monkeypatch.setattr(archive, "MAX_BYTES", 10_000)
    half = zipped({"a.txt": "word " * 1200})
    assert read(zipped({"1.zip": half})).texts
    with pytest.raises(TooLarge, match="2 GB"):
        read(zipped({"1.zip": half, "2.zip": half}))
    monkeypatch.setattr(archive, "MAX_INNER_ZIPS", 1)
    with pytest.raises(TooLarge, match="too many files"):
        read(zipped({"1.zip": zipped({}), "2.zip": zipped({})}))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
@given(text=st.text("aé😀❤️!?¿\u200e\ue200你 ", min_size=1, max_size=200))
def test_untidy_text_is_not_taken_for_another_encoding_wherever_the_sample_ends(encoding, text):
    with patch.object(decoding, "CHUNK_BYTES", 64):
        assert read(as_lines({"role": "user", "text": f"é{text}"}).decode().encode(encoding)).texts == [f"é{text}"]


def test_a_file_that_is_cut_off_inside_a_character_is_still_utf_8():
    assert read("Déjà vu, à Noël 😀".encode()[:-1]).texts == ["Déjà vu, à Noël \ufffd"]
