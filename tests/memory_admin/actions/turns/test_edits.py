"""An edited turn replaces what it said."""

import pytest

from memory_admin import erasure

LISBON, PORTO, CHESS = "I live in Lisbon.", "I live in Porto.", "I love chess."


@pytest.fixture(params=[{}, {"X-OpenWebUI-Chat-Id": "c-1"}], ids=["no chat id", "chat id"])
def chat(request, app):
    app.headers = request.param
    return app


def test_the_abandoned_branch_and_its_memories_go_and_come_back_with_it(chat, me):
    me.say("marcus", PORTO)
    start = chat.send("Hello")
    first = chat.send(*chat.send(*start, LISBON, reply=">Lisbon has fine trams."), "I love jazz.")
    assert chat.memories() == ["I live in Lisbon", "I love jazz"]

    chat.send(*start, CHESS)
    assert not any(word in chat.sent for word in ("Lisbon", "trams", "jazz"))
    assert chat.memories() == ["I live in Porto", "I love chess"] and not me.person.deleted_ids.exists()

    chat.send(*first, "Bye")
    assert "chess" not in chat.sent and chat.memories() == ["I live in Lisbon", "I love jazz"]
    assert chat.log()[1:-1] == [text.removeprefix(">") for text in [*first, "Bye"]]


def test_an_edit_that_is_undone_is_learnt_again(chat):
    start = chat.send("Hello")
    for text in (LISBON, CHESS, LISBON):
        chat.send(*start, text)
    assert chat.own_words() == ["Hello", LISBON] and chat.memories() == ["I live in Lisbon"] and len(chat.log()) == 4


def test_a_memory_that_was_also_heard_elsewhere_outlives_the_edit(app, me):
    me.say("marcus", LISBON)
    start = app.send("Hello")
    app.send(*start, LISBON)
    app.memories()
    app.send(*start, "Never mind.")
    assert [source["companion"] for source in me.memory("Lisbon")["sources"]] == ["marcus"]


@pytest.mark.parametrize("before", [[], ["Hello"]], ids=["first line", "later line"])
def test_an_edit_further_back_is_logged_in_its_place_and_learnt(chat, before):
    start = chat.send(*before) if before else []
    history = chat.send(*chat.send(*start, LISBON), "I love jazz.")
    chat.memories()
    history[len(start)] = PORTO
    history = chat.send(*chat.send(*history, "And?"), "Bye")
    assert chat.memories() == ["I live in Porto", "I love jazz"] and "Lisbon" not in chat.sent
    assert chat.log() == [text.removeprefix(">") for text in history]


def test_an_edit_further_back_does_not_overrule_what_was_said_after_it(app):
    history = app.send(*app.send(*app.send("Hello"), "I live in Oslo."), LISBON)
    history[2] = PORTO
    app.send(*history, "Bye")
    assert app.memories() == ["I live in Lisbon"]


def test_a_withheld_line_that_is_really_changed_is_learnt(app):
    history = app.send(*app.send(*app.send("Hello"), LISBON), "Nice day.")
    app.forget("Lisbon")
    history[2] = PORTO
    app.send(*history, "Bye")
    assert PORTO in app.sent and app.memories() == ["I live in Porto"]


def test_a_branch_that_comes_back_brings_no_deleted_memory_and_stays_off_the_record(app, me):
    start = app.send("Hello")
    me.call("PUT", "", {"memory_enabled": False})
    first = app.send(*start, "I love jazz.")
    me.call("PUT", "", {"memory_enabled": True})
    first = app.send(*first, LISBON)
    app.send(*start, "Never mind.")
    me.say("marcus", "My home is in Lisbon. I live in Lisbon!")
    for memory in me.memories():
        me.call("DELETE", f"/memories/{memory['id']}")
    app.send(*first, "Bye")
    assert "Lisbon" not in app.sent and app.memories() == [] and "I love jazz." in app.log(off_record=True)


def test_a_line_that_was_deleted_while_its_branch_was_away_does_not_come_back_with_it(app, me):
    start = app.send("Hello")
    first = app.send(*start, "Could this Anselm have stolen the painting?")
    app.send(*start, "Never mind.")
    me.say("marcus", first[2])
    app.delete("Anselm")
    app.send(*first, "Bye")
    assert "Anselm" not in app.sent + str(app.log())


def test_a_first_message_is_replaced_in_a_front_end_but_not_for_a_client_that_sends_no_history(open_webui):
    for headers in (open_webui.headers, {"X-Conversation-Id": "c-2"}):
        open_webui.headers = headers
        open_webui.send("One")
        open_webui.send("Two")
    assert open_webui.own_words() == ["Two", "One", "Two"]


def test_questions_that_follow_the_same_examples_are_no_edits_of_each_other(app):
    for text in ("One", "Two"):
        app.send("An example", ">Its answer", text)
    assert app.own_words() == ["An example", "One", "Two"]


def test_without_a_chat_id_a_branch_from_far_back_leaves_the_long_chat_alone(app):
    history = start = app.send("Hello")
    for n in range(11):
        history = app.send(*history, f"Line {n}")
    app.send(*start, "Another way")
    assert len(app.own_words()) == 13


def test_a_bound_key_cannot_replace_what_another_companion_heard(open_webui, me):
    history = open_webui.send(*open_webui.send("Hello"), LISBON)
    open_webui.me = me.with_personal_key("desk")
    open_webui.send("Something else", to="desk")
    open_webui.send(*history[:2], CHESS, to="desk")
    open_webui.send(*history[:2], PORTO, history[3], "Bye", to="desk")
    assert {"Hello", LISBON} <= set(open_webui.own_words())


def test_reasoning_is_no_part_of_a_reply_whether_or_not_it_is_sent_back(app):
    app.send("Name a bird.", reply="><think>Birds…</think>A kestrel.")
    app.send("Name a bird.", reply="><think>Another…</think>\n\nA wren.")
    shown = '><details type="reasoning" done="true">\n> Birds…\n</details>\nA kestrel.'
    history = app.send("Name a bird.", shown, "Why?", reply=">It hovers.")
    assert app.log() == ["Name a bird.", "A kestrel.", "Why?", "It hovers."]
    app.delete("kestrel")
    app.send(history[0], ">A kestrel.", *history[2:], "Go on")
    assert "kestrel" not in app.sent


@pytest.mark.parametrize("listener", ["doc", "desk"])
def test_an_edit_further_back_stays_with_the_companion_that_it_was_said_to(chat, me, listener):
    history = chat.send(*chat.send("Hello", to=listener), LISBON, to=listener)
    history[2] = PORTO
    chat.send(*history, "Bye")
    chat.memories()
    assert PORTO in chat.log(conversation__cast__slug=listener) and "Porto" not in me.told("lena")


def test_a_branch_that_was_away_when_all_memories_were_deleted_brings_none_back(chat, me):
    start = chat.send("Hello")
    first = chat.send(*start, LISBON, reply=">Lisbon has fine trams.")
    chat.send(*start, CHESS)
    chat.memories()
    erasure.delete_all_memories(me.person)
    chat.send(*first, "I love jazz.")
    assert "Lisbon" not in chat.sent and chat.memories() == ["I love jazz"]
