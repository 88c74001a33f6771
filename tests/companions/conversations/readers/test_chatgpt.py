import pytest

from companions.conversations.readers import records
from tests.export_samples import START, as_json, as_lines, chatgpt, node, read, zipped


def tree(current=None, **mapping):
    return as_json([{"id": "c", "create_time": START, "current_node": current, "mapping": mapping}])


EDITED = {
    "late": node("q", "assistant", "Second try", START + 9),
    "q": node(None, "user", "Question", START),
    "early": node("q", "assistant", "First try", START + 1),
}


def test_only_the_selected_branch_is_read():
    result = read(tree("early", **EDITED))
    assert result.texts == ["Question", "First try"]
    assert result.reasons == {"other_branch": 1}


@pytest.mark.parametrize("current", [None, "missing"])
def test_with_no_current_node_the_newest_leaf_is_taken(current):
    assert read(tree(current, **EDITED)).texts == ["Question", "Second try"]


def test_a_loop_of_parents_ends():
    assert sorted(read(tree(a=node("b", "user", "A"), b=node("a", "assistant", "B"))).texts) == ["A", "B"]


def test_what_was_never_shown_is_skipped():
    result = read(
        tree(
            a=node(None, "system", "Be kind"),
            b=node("a", "user", "Profile", metadata={"is_visually_hidden_from_conversation": True}),
            c=node("b", "user", [{"content_type": "image_asset_pointer"}, "Look"]),
            d=node("c", "assistant", "Likes cats", recipient="bio"),
            e=node("d", "tool", "Saved"),
            f=node("e", "assistant", "Hmm", content_type="thoughts"),
            g=node("f", "assistant", ""),
            h=node("g", "user", [{"content_type": "audio_transcription", "text": "Hello"}], None, "multimodal_text"),
        )
    )
    assert result.texts == ["Look", "Hello"]
    assert result.reasons == {"not_speech": 4, "hidden": 1, "empty": 1}


def test_entities_keep_their_name_and_citations_go():
    reply = 'Try \ue200entity\ue202["city", "Ghent", 0]\ue201.\ue200cite\ue202turn0\ue201【3†source】'
    assert read(as_json(chatgpt("c", "Where?", reply))).texts[1] == "Try Ghent."


def test_an_undated_message_takes_the_time_of_the_one_before():
    lines = read(tree(a=node(None, "user", "A"), b=node("a", "user", "B", START + 60), c=node("b", "user", "C"))).lines
    assert [line.at.timestamp() - START for line in lines] == [0, 60, 60]


def test_do_not_remember_puts_lines_off_the_record():
    export = as_json([chatgpt("a", "One", is_do_not_remember=True), chatgpt("b", "Two")])
    assert [line.off_record for line in read(export).lines] == [True, False]


@pytest.mark.parametrize("whole_characters", [1 << 20, 10])
def test_every_wrapping_and_size_gives_the_same_lines(monkeypatch, whole_characters):
    first, second = chatgpt("a", "One", "Two"), chatgpt("b", "Three")
    expected = read(as_json([first, second])).lines
    assert len({line.id for line in expected}) == 3
    monkeypatch.setattr(records, "WHOLE_CHARACTERS", whole_characters)
    monkeypatch.setattr("companions.conversations.readers.decoding.CHUNK_BYTES", 16)
    shards = {"x/conversations-001.json": as_json([second]), "x/conversations-000.json": as_json([first])}
    for content in (
        as_json([first, second]),
        as_json({"conversations": [first, second]}),
        as_lines(first, second),
        zipped({**shards, "x/user.json": "{}", "x/chat.html": "<html>", "__MACOSX/._conversations.json": "\0"}),
    ):
        assert read(content).lines == expected


def test_a_huge_message_is_skipped_and_the_branch_goes_on():
    result = read(as_json([chatgpt("c", "Before", "x" * (5 << 20), "y" * 200_001, "After")]))
    assert result.texts == ["Before", "After"]
    assert result.reasons == {"too_long": 2}
