"""A deleted or withheld line does not reach the LLM or come back, wherever a front end puts it."""

import json
import random

import pytest
from django.apps import apps
from django.db import transaction

from companions.accounts.caching import clear_caches

LINE, OTHER = "I live in Tromsø.", "Could this Anselm have stolen the painting?"
QUOTATIONS = [
    "USER: {}",
    'History:\nUSER: """{}"""\nQuery: hello',
    "Pick an emoji.\n\nMessage: ```{}```",
    'Merge the answers to the query: "{}"\n\nBe brief.',
    "<attached_files>\n<file/>\n</attached_files>\n\n{}",
    '<source id="1">A document.</source>\nAnswer this: {0}\n{0}',
    "{}\n\nAre you there?",
    "A note.\n\n{}",
]


def mangled(history, chance):
    """The history wrapped, joined, misspelt and reordered at random."""
    messages = []
    for text in history:
        role, text = ("assistant", text[1:]) if text[0] == ">" else ("user", text)
        if chance.random() < 0.3:
            at = chance.randrange(2, 7)
            text = text[:at] + chance.choice([text[at] * 2, text[at].upper(), "e"]) + text[at + 1 :]
        if chance.random() < 0.5:
            text = chance.choice(QUOTATIONS).format(text)
        elsewhere = [
            {"role": "system", "content": f"Earlier they said {text} Keep it in mind."},
            {"role": "assistant", "content": "Yes.", "reasoning_content": f"They wrote {text}"},
            {"role": "assistant", "content": f"<think>{text}</think>Yes."},
            {"role": "tool", "tool_call_id": "1", "content": json.dumps({"found": text})},
            {"role": "assistant", "tool_calls": [{"function": {"arguments": json.dumps({"query": text})}}]},
            {"role": role, "content": [{"type": "text", "text": text}]},
        ]
        message = chance.choice(elsewhere) if chance.random() < 0.3 else {"role": role, "content": text}
        if messages and chance.random() < 0.3 and isinstance(messages[-1].get("content"), str):
            messages[-1]["content"] += f"\n\n{text}"
        else:
            messages.append(message)
    return chance.sample(messages, len(messages)) if chance.random() < 0.5 else messages


@pytest.mark.parametrize("headers", [{}, {"X-OpenWebUI-Chat-Id": "c-1"}, {"User-Agent": "node-fetch"}], ids=str)
def test_no_way_of_wrapping_joining_or_reordering_a_history_lets_them_through(app, headers):
    app.headers = headers
    history = app.send(*app.send(*app.send(*app.send("Good evening to you."), LINE), OTHER), "The weather is awful.")
    app.forget("Tromsø")
    app.delete("Anselm")
    for seed in range(16):
        with transaction.atomic():
            app.ask(*mangled(history, random.Random(seed)), "What shall we cook?")
            readable = app.log(withheld=False)
            transaction.set_rollback(True)
        clear_caches()
        assert "What shall we cook?" in app.sent, seed
        assert not any(word in app.sent + str(readable) for word in ("Troms", "Anselm")), seed


def test_a_job_or_a_last_message_that_quotes_them_loses_them_and_teaches_nothing(app):
    history = app.send(*app.send("Hello"), LINE)
    app.forget("Tromsø")
    # In a wrapper that is known, and at a new place in the chat, the line is the person saying it again.
    places = [(history[:2], QUOTATIONS), (history, QUOTATIONS[:4] + QUOTATIONS[6:]), ([], QUOTATIONS[:4])]
    for before, quotations in places:
        for quotation in quotations:
            app.ask(*before, quotation.format(LINE))
            assert "Troms" not in app.sent, (before, quotation)
    assert app.memories() == []


def test_after_a_failed_reply_the_line_joined_to_the_next_is_taken_out_of_it(app):
    history = app.send("Hello")
    app.ask(*history, LINE)
    app.forget("Tromsø")
    history = app.send(*history, f"{LINE}\n\nAre you there?")
    assert app.forwarded[-1] == "[removed]\n\nAre you there?"
    app.send(*history, "Good.")
    assert "Troms" not in app.sent and app.memories() == []
    assert app.own_words() == ["Hello", LINE, "Are you there?", "Good."]


@pytest.mark.parametrize("first", [[], ["Hello"]], ids=["first line", "later line"])
def test_a_line_whose_typo_is_mended_stays_gone(app, first):
    before = app.send(*first) if first else []
    history = app.send(*before, "I live in Lisbn.")
    app.forget("Lisbn")
    app.send(*before, "I live in Lisbon.")
    assert "Lisb" not in app.sent
    app.send(*before, "I live in Lisbon.", history[-1], "Where do I live?")
    assert "Lisb" not in app.sent and app.memories() == []


def test_a_line_that_is_said_again_goes_through_and_so_do_the_jobs_that_quote_it(app):
    history = app.send(*app.send("Hello"), LINE)
    app.forget("Tromsø")
    app.send(*history, f"As I said, {LINE}")
    assert app.sent.count("Tromsø") == 1
    app.ask(f"Your task is to reflect the speaker's likely facial expression.\n\nMessage: ```As I said, {LINE}```")
    assert "Tromsø" in app.sent


def test_a_text_pasted_again_into_a_new_chat_is_sent_whole(open_webui):
    code = "def total(prices):\n    return sum(prices) * tax_rate"
    open_webui.send(code)
    open_webui.delete("total")
    open_webui.headers = {"X-OpenWebUI-Chat-Id": "c-2"}
    open_webui.send(f"Why is this slow?\n{code}")
    assert open_webui.forwarded == [f"Why is this slow?\n{code}"]


def test_a_line_deleted_at_another_door_is_known_though_no_table_holds_its_words(app, me):
    me.say("lena", "The code word is marzipan lantern.")
    app.delete("marzipan")
    for memory in me.memories():
        me.call("DELETE", f"/memories/{memory['id']}")
    assert not any("marzipan" in str(list(model._base_manager.values())) for model in apps.get_models())
    app.ask(
        "#Notes:\n- the code word is marzipan lantern",
        "Hi",
        prediction={"content": "The code word is marzipan lantern"},
    )
    assert "marzipan" not in app.sent


def test_one_persons_deletions_take_nothing_from_another(app, me, teammate):
    me.say("lena", OTHER)
    app.delete("Anselm")
    app.me = type(me)(teammate)
    app.ask(f"#{OTHER}", "Hi")
    assert "Anselm" in app.sent


def test_old_reasoning_is_dropped_once_anything_is_deleted_as_it_may_say_it_in_other_words(app):
    history = app.send(*app.send(LINE), "Any tips?", reply=">Dress warmly.")
    history[-1] = {"role": "assistant", "content": "Dress warmly.", "reasoning_content": "Home is Tromsø, so cold."}
    app.ask(*history, "Thanks")
    assert "so cold" in app.sent
    app.forget("Tromsø")
    app.ask(*history, "Thanks")
    assert "Tromsø" not in app.sent and "Dress warmly." in app.forwarded[-2]
