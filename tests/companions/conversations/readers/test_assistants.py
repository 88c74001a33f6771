"""Open WebUI, LibreChat, Grok and Gemini."""

import json

import pytest

from companions.conversations.readers import records
from companions.conversations.readers.problems import Unreadable
from tests.export_samples import START, as_json, read, zipped

# (id, parent, is the person's, text). The question was edited, and the answer to the new one regenerated.
EDITED = [
    ("q0", None, True, "I row in Leiden."),
    ("a0", "q0", False, "Since when?"),
    ("q1", None, True, "I row in Delft."),
    ("a1", "q1", False, "A first try."),
    ("a2", "q1", False, "In an eight?"),
    ("q2", "a2", True, "In a four."),
]
SHOWN = [
    ("user", "I row in Delft.", START + 2),
    ("companion", "In an eight?", START + 4),
    ("user", "In a four.", START + 5),
]
FOLDED = '<details type="reasoning" done="true">\n<summary>Thought</summary>\n> Boats.\n</details>\n'


def open_webui(turns, leaf=None):
    messages = {
        key: {"id": key, "parentId": parent, "childrenIds": [], "timestamp": START + number}
        | ({"role": "user", "content": text} if own else {"role": "assistant", "content": FOLDED + text})
        for number, (key, parent, own, text) in enumerate(turns)
    }
    chat = {"messages": [*messages.values()][:1], "history": {"messages": messages, "currentId": leaf}}
    return [{"id": "c", "title": "Rowing", "chat": chat}]


def librechat_messages(turns):
    return [
        {"messageId": key, "parentMessageId": parent or "00000000-0000-0000-0000-000000000000", "children": []}
        | {"isCreatedByUser": own, "createdAt": START + number, "text": text if own else ""}
        | (
            {}
            if own
            else {"content": [{"type": "think", "think": "Boats."}, {"type": "text", "text": {"value": text}}]}
        )
        for number, (key, parent, own, text) in enumerate(turns)
    ]


def librechat_list(turns):
    return {"conversationId": "c", "title": "Rowing", "messages": librechat_messages(turns)}


def librechat_tree(turns):
    messages, roots = {message["messageId"]: message for message in librechat_messages(turns)}, []
    for message in messages.values():
        messages.get(message["parentMessageId"], {"children": roots})["children"].append(message)
    return {"conversationId": "c", "title": "Rowing", "messagesTree": roots}


def grok(turns, **about):
    card = '<grok:render type="render_inline_citation"><argument name="id">3</argument></grok:render>'
    responses = [
        {"_id": key, "parent_response_id": parent or "outside", "sender": "human" if own else "ASSISTANT"}
        | {"message": text if own else text + card}
        | {"create_time": {"$date": {"$numberLong": str((START + number) * 1000)}}}
        for number, (key, parent, own, text) in enumerate(turns)
    ]
    chat = {"conversation": {"id": "c", "title": "Rowing", **about}, "responses": [{"response": r} for r in responses]}
    return {"conversations": [chat], "projects": [], "tasks": []}


def said(result):
    return [(line.role, line.text, line.at.timestamp()) for line in result.lines]


@pytest.mark.parametrize("held", ["in memory", "on disk", "on disk, with sorted keys"])
@pytest.mark.parametrize(
    ("name", "export"),
    [("open-webui", open_webui), ("librechat", librechat_list), ("librechat", librechat_tree), ("grok", grok)],
)
def test_only_the_branch_that_was_shown_is_read_without_its_reasoning(name, export, held, request):
    if held != "in memory":
        request.getfixturevalue("small_records")
    result = read(json.dumps(export(EDITED), sort_keys="sorted" in held))
    assert (result.format, said(result), result.reasons) == (name, SHOWN, {"other_branch": 3})
    assert {line.thread.title for line in result.lines} == {"Rowing"}


def test_the_branch_that_the_file_names_wins_over_the_newest():
    for export in (open_webui(EDITED, leaf="a0"), grok(EDITED, leaf_response_id="a0")):
        assert read(as_json(export)).texts == ["I row in Leiden.", "Since when?"]


def test_a_chat_exported_in_another_way_has_the_same_ids():
    assert read(as_json(open_webui(EDITED))).ids == read(as_json(open_webui(EDITED)[0]["chat"])).ids
    assert read(as_json(librechat_list(EDITED))).ids == read(as_json(librechat_tree(EDITED))).ids


def test_a_librechat_tree_may_be_deeper_than_python_can_recurse():
    turns = [(f"m{n}", n and f"m{n - 1}", n % 2 == 0, f"line {n}") for n in range(1200)]
    opened = (json.dumps(message).replace('"children": [], ', "")[:-1] for message in librechat_messages(turns))
    tree = ', "children": ['.join(opened) + "}" + "]}" * 1199
    assert read(f'{{"conversationId": "c", "messagesTree": [{tree}]}}').texts == [text for *_, text in turns]


def test_a_large_picture_costs_an_open_webui_message_none_of_its_words(small_records, monkeypatch):
    monkeypatch.setattr(records, "PART_CHARACTERS", 2000)
    export = open_webui(EDITED)
    export[0]["chat"]["history"]["messages"]["q1"]["files"] = [{"url": "data:image/png;base64," + "A" * 9000}]
    assert said(read(as_json(export))) == SHOWN


def test_a_temporary_grok_chat_is_off_the_record():
    assert {line.off_record for line in read(as_json(grok(EDITED, temporary=True))).lines} == {True}


def activity(title, time, answer=None, header="Gemini Apps", **more):
    answered = {"safeHtmlItem": [{"html": answer}]} if answer else {}
    return {"header": header, "title": title, "time": f"2025-04-20T{time}:00.000Z", **answered, **more}


@pytest.mark.parametrize("label", ["Prompted ", "Prompt\xa0: ", "Has dicho: ", "Eingegebener Prompt: "])
def test_gemini_activity_is_put_in_order_and_cut_into_sittings(label):
    entries = [
        activity(
            f"{label}Knots: which first?", "15:00", "<p>Two:</p>\n<ul>\n<li><p>bowline</p></li><li>a &lt; b</li></ul>"
        ),
        activity("Gave feedback: Good response", "09:06"),
        activity("Searched for oars", "09:05", header="Search"),
        activity(f"{label}And a coach?", "09:04", "Ask the club."),
        activity(f"{label}I row.", "09:00", "<p>Good <b>for</b> you.</p><p>Go on.</p>"),
    ]
    result = read(as_json(entries))
    assert result.texts[:2] == ["I row.", "Good for you.\n\nGo on."]
    assert result.texts[4:] == ["Knots: which first?", "Two:\n\n- bowline\n- a < b"]
    assert (len({line.thread for line in result.lines}), result.reasons) == (2, {"app_notice": 2})
    assert read(as_json(entries[::-1])).lines == result.lines


def test_a_takeout_gives_the_activity_and_not_the_files_that_were_attached():
    folder = "Takeout/Mon activité/Applications Gemini"
    files = {f"{folder}/MonActivité.json": as_json([activity("Prompted Hi", "09:00")]), f"{folder}/cv.txt": "A pilot."}
    assert read(zipped(files)).texts == ["Hi"]
    with pytest.raises(Unreadable, match="choose JSON"):
        read(zipped({f"{folder}/MonActivité.html": "<html>", f"{folder}/cv.txt": "A pilot."}))
