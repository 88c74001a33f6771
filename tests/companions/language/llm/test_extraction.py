import json

import pytest

from companions.language.facts import Verdict, describe, extract_facts
from companions.language.llm import comparison
from companions.language.llm.extraction import CHARACTERS, MESSAGES, extract_with
from tests.scripted_llm import Reply


def fact(quote, text=None, category="identity", message=1):
    return {"message": message, "quote": quote, "text": text or quote, "category": category}


def texts_of(found):
    return [[fact.text for fact in one.facts] for one in found]


def test_a_fact_that_quotes_its_message_is_kept_with_a_frame(model, llm, encoder):
    llm.queue({"facts": [fact("Vivo en Málaga", "Vivo en Málaga.", message="2")]})
    found = extract_with(model, ["I live in Oslo.", "oye, vivo en  malaga!! y tu"], encoder)
    assert texts_of(found) == [[], ["Vivo en Málaga."]]
    assert all(one.by_model for one in found)
    assert found[1].facts[0].frame.main.attribute == "home"


@pytest.mark.parametrize(
    ("message", "wrong"),
    [
        ("Nice weather today", fact("I live in Paris")),
        ("Nice weather today", fact("", "I live in Paris")),
        ("Nice weather today", fact("weather", "I love sailing and chess")),
        ("Nice weather today", {"quote": 7, "text": None, "category": []}),
        ("Is Paris in France?", fact("in", "Paris, France")),
        ("Can I fish here?", fact("Can I fish here?", "yes")),
        ("I live in Oslo", fact("I live in Oslo", "I am a welder")),
        ("I am a musician", fact("I am a music", "I love music")),
        ("I live in Oslo", fact("I live in Oslo", "I live in Oslo with Ingrid")),
        ("I am 34 years old", fact("I am 34 years old", "I am 43 years old")),
        ("I don't like football", fact("I don't like football", "I like football")),
        ("My friend Jack dislikes football", fact("My friend Jack dislikes football", "I dislike football")),
    ],
)
def test_what_the_model_made_up_is_dropped_and_nothing_is_lost(model, llm, encoder, troubles, message, wrong):
    llm.queue({"facts": [wrong]})
    [found] = extract_with(model, [message], encoder)
    assert found.facts == extract_facts([message], encoder)[0]
    assert (found.by_model, troubles) == (False, ["unreadable"])


def test_a_quote_from_another_message_does_not_count(model, llm, encoder):
    llm.queue({"facts": [fact("I live in Oslo", message=2)]})
    first, second = texts_of(extract_with(model, ["I live in Oslo", "Thanks a lot"], encoder))
    assert (len(first), second) == (1, [])


@pytest.mark.parametrize(
    ("message", "given", "category"),
    [
        ("I have type 1 diabetes", "identity", "sensitive"),
        ("My brother loves football", "preference", "relationship"),
        ("I love jazz", "music", "preference"),
    ],
)
def test_the_model_cannot_make_a_fact_promotable(model, llm, encoder, message, given, category):
    llm.queue({"facts": [fact(message, category=given)]})
    [found] = extract_with(model, [message], encoder)
    assert (found.by_model, [fact.category for fact in found.facts]) == (True, [category])


def test_secrets_and_very_long_messages_are_not_sent(model, llm, encoder):
    messages = ["I live in Oslo. My password is hunter2!x", "I live in Lima. " + "Well then. " * CHARACTERS]
    found = texts_of(extract_with(model, messages, encoder))
    assert not llm.calls
    assert "Oslo" in str(found[0])
    assert "Lima" in str(found[1])
    assert "hunter2" not in str(found)


def test_many_messages_go_a_few_to_a_call_and_a_failed_call_loses_none(model, llm, encoder):
    llm.queue({"facts": []})
    llm.otherwise = Reply(status=503)
    found = extract_with(model, ["I live in Oslo"] * (3 * MESSAGES), encoder)
    assert len(json.loads(llm.calls[0].said)["messages"]) == MESSAGES
    assert [len(one.facts) for one in found] == [0] * MESSAGES + [1] * 2 * MESSAGES
    assert len(llm.calls) == 1 + model.attempts


@pytest.mark.parametrize(
    ("new", "answer", "verdict"),
    [
        ("I jog 5 km a day", "same", Verdict.SAME),
        ("I jog 5 km a day", "replaces", Verdict.REPLACES),
        ("I jog 5 km a day", "perhaps", Verdict.UNSURE),
        ("I jog 8 km a day", "same", Verdict.UNSURE),
        ("I jog 5 km a day", None, Verdict.UNSURE),
    ],
)
def test_only_doubtful_comparisons_go_to_the_model(model, llm, encoder, monkeypatch, new, answer, verdict):
    monkeypatch.setattr(comparison, "judge", lambda *_: [Verdict.BOTH, Verdict.UNSURE])
    fact, *known = describe([new, "I live in Oslo", "I run 5 km every morning"], encoder)
    verdicts = [{"known": 1, "verdict": answer}, {"known": 2, "verdict": "replaces"}]
    llm.otherwise = {"verdicts": verdicts} if answer else Reply(status=500)
    assert comparison.judge_with(model, fact, known, encoder) == [Verdict.BOTH, verdict]
    assert "Oslo" not in llm.calls[0].everything
