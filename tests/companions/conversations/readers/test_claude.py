import pytest

from companions.conversations.readers.problems import Question
from tests.export_samples import as_json, read, zipped

ROOT = "00000000-0000-4000-8000-000000000000"


def message(key, sender, text, parent=None, minute=0, **more):
    at = f"2025-05-01T10:{minute:02}:00Z"
    return {"uuid": key, "sender": sender, "text": text, "parent_message_uuid": parent, "created_at": at, **more}


def export(*messages, **more):
    return as_json([{"uuid": "c", "name": "", "chat_messages": messages, **more}])


def test_text_blocks_win_over_flat_text_and_tools_are_left_out():
    blocks = [{"type": "thinking", "thinking": "Hmm"}, {"type": "Text", "text": "Done"}, {"type": "tool_use"}]
    placeholder = "```\nThis block is not supported on your current device yet.\n```\nHere"
    result = read(export(message("a", "assistant", "Flat", content=blocks), message("b", "assistant", placeholder)))
    assert (result.format, result.texts) == ("claude", ["Done", "Here"])


def test_of_retries_the_newest_or_the_named_one_is_read():
    retried = [message("q", "human", "Q", ROOT), message("a", "assistant", "A", "q", 1)]
    retried.append(message("b", "assistant", "B", "q", 2))
    assert read(export(*retried)).texts == ["Q", "B"]
    assert read(export(*retried, current_leaf_message_uuid="a")).texts == ["Q", "A"]


def test_of_a_teams_conversations_only_the_chosen_members_are_read():
    chats = [{"account": {"uuid": key}, "chat_messages": [message("q", "human", f"I am {key}.")]} for key in "AB"]
    team = zipped({"conversations.json": as_json(chats), "users.json": as_json([{"uuid": "A"}, {"uuid": "B"}])})
    with pytest.raises(Question, match="A, B"):
        read(team)
    assert read(team, file_user="B").texts == ["I am B."]


def test_a_missing_parent_loses_nothing():
    messages = [message("q", "human", "Q", ROOT), message("a", "assistant", "A", "q", 1)]
    assert read(export(*messages, message("r", "human", "R", "gone", 2))).texts == ["Q", "A", "R"]


def test_an_attachment_is_a_document_and_not_the_persons_words():
    lines = read(export(message("q", "human", "Read this", attachments=[{"extracted_content": "I am a pilot."}]))).lines
    assert [(line.kind, line.text) for line in lines] == [("utterance", "Read this"), ("document", "I am a pilot.")]
