"""Front ends resend the whole history. Each line is still logged once, heard once, and stays deleted."""

from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

LISBON, TROMSO = "I live in Lisbon.", "I live in Tromsø."


@pytest.fixture
def send(server, ana, chats):
    """Takes the texts of a history that ends with the person's turn, and gives it back with the reply."""
    client = openai.OpenAI(base_url=f"{server.url}/v1", api_key=ana.key(), max_retries=0)

    def send(*texts, to="lena", chat=None, reply=None):
        chats.queue(*[reply] if reply else [])
        roles = ["user" if (len(texts) - n) % 2 else "assistant" for n in range(len(texts))]
        messages = [{"role": role, "content": text} for role, text in zip(roles, texts, strict=True)]
        headers = {"X-OpenWebUI-Chat-Id": chat} if chat else {}
        answer = client.chat.completions.create(model=to, messages=messages, extra_headers=headers)
        return [*texts, answer.choices[0].message.content]

    return send


def forwarded(chats):
    return [message["content"] for message in chats.last.messages[1:]]


def witnesses(person, word):
    return [source["companion"] for source in person.memory(word)["sources"]]


@pytest.mark.parametrize("chat", [None, "c-1"])
def test_a_chat_is_one_conversation_even_when_it_repeats_itself(send, ana, chat):
    history = []
    for text in ("ok", "ok", LISBON, "ok", "ok"):
        history = send(*history, text, chat=chat, reply="Fine.")
    send(*history[:-1], chat=chat, reply="Fine.")
    assert ana.log() == [history] and len({line["session"] for line in ana.lines()[0]}) == 1


def test_a_sliding_window_and_trimmed_replies_stay_in_their_conversation(send, ana):
    whole = send(*send(LISBON), "Two")
    whole += send(*whole[-2:], "Three")[-2:]
    whole += send(whole[-1], "Four")[-2:]
    whole += send("Four", "Reply, trimmed", "Five")[-2:]
    assert ana.log() == [whole]


def test_requests_that_race_log_the_turn_once(send, ana):
    history = send("Hello")
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: send(*history, LISBON), range(4)))
    assert [len(lines) for lines in ana.log()] == [4]


def test_a_regenerated_reply_replaces_the_discarded_one_until_the_person_swipes_back(send, ana, chats):
    history = send(*send("Hello"), "Name a bird.", reply="A kestrel.")
    ana.settle()
    send(*history[:-1], reply="A wren.")
    assert "kestrel" not in chats.last.everything and ana.log() == [[*history[:-1], "A wren."]]
    history = send(*history, "Why that one?")
    assert "A kestrel." in forwarded(chats) and ana.log() == [history]


def test_two_chats_that_start_alike_are_two(send, ana):
    first = send(*send("hi"), "About cats")
    second = send(*send("hi"), "About dogs")
    assert ana.log() == [first, second]


def test_two_chats_that_start_alike_at_once_part_when_they_go_on(send, ana):
    first, second = send("hi"), send("hi")
    first, second = send(*first, "About cats"), send(*second, "About dogs")
    first, second = send(*first, "More"), send(*second, "More")
    assert ana.log() == [first, second]


def test_the_same_greeting_does_not_join_two_chats(send, ana):
    first, second = send("Welcome!", "About cats"), send("Welcome!", "About dogs")
    assert ana.log() == [first, second]


@pytest.mark.parametrize("chat", [None, "c-1"])
def test_a_history_replayed_or_edited_for_another_model_is_no_second_witness(send, ana, chat):
    history = send(*send("Hello", chat=chat), LISBON, chat=chat)
    send(*history[:-1], to="marcus", chat=chat)
    send(*history[:-2], "I live in Lisbon, you know.", to="marcus", chat=chat)
    send(*history, "And you?", to="marcus", chat=chat)
    assert witnesses(ana, "Lisbon") == ["lena"] and ana.facts() == []
    assert sum(lines.count(LISBON) for lines in ana.log()) == 1


def test_one_message_put_to_two_models_side_by_side_is_heard_once(send, ana):
    for model in ("lena", "marcus"):
        send(LISBON, to=model, chat="c-1")
    assert witnesses(ana, "Lisbon") == ["lena"]


def test_telling_another_companion_in_a_new_chat_is_a_consensus(send, ana):
    for model in ("lena", "marcus"):
        send(LISBON, to=model)
    assert [fact["sessions"] for fact in ana.facts()] == [2]


def test_a_history_cut_back_to_its_first_message_or_branched_adds_no_session(send, ana):
    ana.say("marcus", LISBON)
    history = send(*send(*send(LISBON), "Two"), "Three")
    send(*history[:2], "Really, I live in Lisbon.")
    send(LISBON)
    assert [fact["sessions"] for fact in ana.facts()] == [2]


def test_a_fact_that_is_true_again_is_learnt_from_the_same_opening(send, ana):
    for text in (LISBON, "I live in Porto.", LISBON):
        send(text)
        assert ana.texts() == [text.rstrip(".")]


def test_a_history_that_began_elsewhere_is_logged_and_teaches_nothing(send, ana):
    ana.say("marcus", LISBON)
    history = send(LISBON, "Nice.", "I love jazz.", "Good.", "I work as a nurse.")
    history = send(*history, "Bye")
    assert ana.log()[1] == history[1:]
    assert ana.texts() == ["I live in Lisbon", "I work as a nurse"] and ana.facts() == []


def test_a_forgotten_memory_leaves_the_history_until_it_is_said_again(send, ana, chats):
    history = send(*send(*send("Hello"), TROMSO, reply="Tromsø is lovely!"), "Thanks")
    ana.forget("Tromsø")
    send(*history[:3])
    assert "Tromsø" not in chats.last.everything
    send(*history[:3], "Tromsø is lovely! [edited]", *history[4:], "Where is home?", to="marcus")
    assert "Tromsø" not in chats.last.everything
    history = send(*history, "Where is home?")
    assert forwarded(chats) == [*history[:2], *history[4:-1]] and ana.texts() == []

    history = send(*send(*history, TROMSO), "Got it?")
    assert forwarded(chats).count(TROMSO) == 1 and ana.texts() == ["I live in Tromsø"]


def test_a_line_withheld_from_another_door_is_not_sent_on(send, ana, chats):
    ana.say("lena", TROMSO)
    ana.forget("Tromsø")
    send(TROMSO, "Nice.", "Where is home?")
    assert forwarded(chats) == ["Where is home?"] and ana.texts() == []


def test_deleted_lines_stay_deleted_and_are_not_sent_on(send, ana, chats):
    history = send(*send(*send("ok"), "ok"), "Zanzibar")
    lines = ana.lines()[0]
    ana.call("DELETE", f"/messages/{lines[4]['id']}")
    history = send(*history, "ok")
    assert forwarded(chats) == [*history[:3], f"{history[3]}\n\n{history[5]}", "ok"]

    ana.call("DELETE", f"/conversations/{ana.conversations()[0]['id']}")
    send(*history[:-1])
    assert ana.log() == []
    history = send(*history, "Still there?")
    assert forwarded(chats) == ["Still there?"] and ana.log() == [history[-2:]]


def test_what_was_said_with_the_switch_off_is_not_learnt_when_it_is_resent(send, ana):
    ana.call("PUT", "", {"memory_enabled": False})
    history = send(*send("Hello"), LISBON)
    ana.call("PUT", "", {"memory_enabled": True})
    send(*send(*history[:-1], reply="Lisbon!"), "Bye")
    assert ana.texts() == [] and [line["off_record"] for line in ana.lines()[0]] == [True] * 4 + [False] * 2


def test_a_forgotten_first_message_is_not_sent_on_when_its_chat_regenerates(send, ana, chats):
    send(TROMSO, chat="c-1")
    ana.forget("Tromsø")
    send(TROMSO, chat="c-1")
    assert "Tromsø" not in chats.last.everything and ana.texts() == []


def test_a_person_with_branches_and_discarded_replies_can_be_deleted(send, ana):
    history = send(*send("Hello"), "Two")
    send(*history[:-1])
    ana.call("DELETE", "")
    assert ana.api.get(f"/users/{ana.id}").status_code == 404
