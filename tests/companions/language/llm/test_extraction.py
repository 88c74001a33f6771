import json

import pytest

from companions.language.facts import Verdict, describe, extract_facts, judge
from companions.language.facts.lines import Line
from companions.language.llm import comparison
from companions.language.llm.extraction import CHARACTERS, MESSAGES, extract_with
from companions.language.reader.passages import Turn
from tests.scripted_llm import Reply


def claim(value, relation, text, *, message=1, of="", flags=()):
    return {"message": message, "value": value, "relation": relation, "of": of, "flags": list(flags), "text": text}


def extract(model, texts, encoder):
    return extract_with(model, [text if isinstance(text, Line) else Line(text) for text in texts], encoder)


def texts_of(found):
    return [[fact.text for fact in one.facts] for one in found]


def test_a_claim_whose_value_is_in_its_message_is_kept_with_a_frame(model, llm, encoder):
    llm.queue({"facts": [claim("Málaga", "home", "Vivo en Málaga.", message="2")]})
    found = extract(model, ["I live in Oslo.", "oye, vivo en  malaga!! y tu"], encoder)
    assert texts_of(found) == [[], ["Vivo en Málaga."]]
    assert all(one.by_model for one in found)
    assert judge(found[1].facts[0], describe(["I live in Málaga", "I live in Oslo"], encoder), encoder) == [
        Verdict.SAME,
        Verdict.REPLACES,
    ]


def test_the_lines_before_give_meaning_but_no_value(model, llm, encoder):
    asked = (Turn("Do you still live in Tartu?", own=False),)
    llm.queue(
        {"facts": [claim("Tartu", "home", "I live in Tartu"), claim("Narva", "home", "I live in Narva", message=2)]}
    )
    found = extract(model, [Line("yes", asked), Line("Narva", asked)], encoder)
    assert texts_of(found) == [[], ["I live in Narva"]]
    assert json.loads(llm.calls[0].said)["messages"][0]["before"] == ["Other: Do you still live in Tartu?"]


@pytest.mark.parametrize(
    ("message", "wrong"),
    [
        ("Nice weather today", claim("Paris", "home", "I live in Paris")),
        ("Nice weather today", claim("", "home", "I live in Paris")),
        ("Nice weather today", claim("weather", "likes", "I love sailing and chess")),
        ("Nice weather today", claim("weather", "adores", "Nice weather")),
        ("Nice weather today", {"value": 7, "text": None, "relation": []}),
        ("Is Paris in France?", claim("in", "home", "Paris, France")),
        ("Can I fish here?", claim("fish", "does", "yes")),
        ("I live in Oslo", claim("Oslo", "job", "I am a welder")),
        ("I am a musician", claim("music", "likes", "I love music")),
        ("I live in Oslo", claim("Oslo", "home", "I live in Oslo with Ingrid")),
        ("I am 34 years old", claim("34", "age", "I am 43 years old")),
        ("I don't like football", claim("football", "likes", "I like football")),
        ("My friend Jack dislikes football", claim("football", "likes", "I dislike football", flags=["not"])),
        ("<recalled>I live in Oslo</recalled> hello", claim("Oslo", "home", "I live in Oslo")),
    ],
)
def test_what_the_model_made_up_is_dropped_and_nothing_is_lost(model, llm, encoder, troubles, message, wrong):
    llm.queue({"facts": [wrong]})
    [found] = extract(model, [message], encoder)
    assert [fact for fact in found.facts if fact.sure] == extract_facts([message], encoder)[0]
    assert (found.by_model, troubles) == (False, ["unreadable"])


def test_a_detail_that_only_the_companion_gave_is_no_evidence(model, llm, encoder):
    llm.queue({"facts": [claim("Tartu", "home", "I live in Tartu with Ingrid")]})
    found = extract(model, [Line("Tartu, yeah", (Turn("You live in Tartu with Ingrid?", own=False),))], encoder)
    assert "Ingrid" not in str(texts_of(found))


def test_a_value_from_another_message_does_not_count(model, llm, encoder):
    llm.queue({"facts": [claim("Oslo", "home", "I live in Oslo", message=2)]})
    first, second = texts_of(extract(model, ["I live in Oslo", "Thanks a lot"], encoder))
    assert (len(first), second) == (1, [])


@pytest.mark.parametrize(
    ("given", "category"),
    [
        (claim("type 1 diabetes", "is", "I have type 1 diabetes"), "sensitive"),
        (claim("football", "likes", "My brother loves football", of="My brother"), "relationship"),
        (claim("Oslo", "home", "I am moving to Oslo", flags=["planned"]), "other"),
        (claim("jazz", "likes", "I love jazz"), "preference"),
    ],
)
def test_the_model_cannot_make_a_fact_promotable(model, llm, encoder, given, category):
    llm.queue({"facts": [given]})
    [found] = extract(model, [given["text"]], encoder)
    assert (found.by_model, [fact.category for fact in found.facts]) == (True, [category])


def test_secrets_and_very_long_messages_are_not_sent(model, llm, encoder):
    messages = ["I live in Oslo. My password is hunter2!x", "I live in Lima. " + "Well then. " * CHARACTERS]
    found = texts_of(extract(model, messages, encoder))
    assert not llm.calls
    assert "Oslo" in str(found[0])
    assert "Lima" in str(found[1])
    assert "hunter2" not in str(found)


@pytest.mark.parametrize("before", [["My password is hunter2"], ["What is your password?", "hunter2"]])
def test_a_secret_among_the_lines_before_is_not_sent(model, llm, encoder, before):
    llm.queue({"facts": []})
    extract(model, [Line("I love jazz", tuple(Turn(text, own=True) for text in before))], encoder)
    assert "hunter2" not in llm.calls[0].everything


def test_many_messages_go_a_few_to_a_call_and_a_failed_call_loses_none(model, llm, encoder):
    llm.queue({"facts": []})
    llm.otherwise = Reply(status=503)
    found = extract(model, ["I live in Oslo"] * (3 * MESSAGES), encoder)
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
