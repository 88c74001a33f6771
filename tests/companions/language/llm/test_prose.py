import pytest

from companions.language.llm import Trouble
from companions.language.llm.prose import Proposal, propose_note, write_profile

FACTS = ["I live in Lisbon.", "I'm allergic to peanuts.", "I am 34 years old."]


@pytest.mark.parametrize(
    ("facts", "prose"),
    [
        (FACTS, "This person is 34 years old, lives in Lisbon and is allergic to peanuts."),
        (["Vivo en Málaga.", "Trabajo como enfermera."], "Vive en Málaga y trabaja como enfermera."),
        (["J'habite à Lyon.", "J'adore le jazz."], "Cette personne habite à Lyon et adore le jazz."),
    ],
)
def test_a_profile_that_keeps_to_its_facts_is_taken(model, llm, facts, prose):
    llm.queue(prose)
    assert write_profile(model, facts) == prose


@pytest.mark.parametrize(
    "prose",
    [
        "They are 34 years old, live in Lisbon, Portugal, and are allergic to peanuts.",
        "They are 34 years old, live in Lisbon with 2 cats, and are allergic to peanuts.",
        "They are 34 years old and live in Lisbon.",
        "Aged 34 years, living in Lisbon and allergic to peanuts, this cheerful, curious soul paints, sails and cooks.",
        '{"facts": ["I live in Lisbon.", "I\'m allergic to peanuts.", "I am 34 years old."]}',
    ],
    ids=["a name", "a number", "a fact left out", "padding", "an echo"],
)
def test_a_profile_that_strays_is_not(model, llm, prose):
    llm.otherwise = prose
    with pytest.raises(Trouble):
        write_profile(model, FACTS)


@pytest.mark.parametrize(
    ("kind", "text", "proposal"),
    [
        ("goal", " Call Ana ", Proposal("goal", "Call Ana")),
        ("diagnosis", "Call Ana", None),
        ("goal", "Walk daily", None),
        ("goal", 7, None),
        ("helps", "My password is hunter2!x", None),
    ],
)
def test_only_a_new_note_of_a_known_kind_is_proposed(model, llm, kind, text, proposal):
    llm.queue({"notes": [{"kind": kind, "text": text}]})
    assert propose_note(model, [("Person", "I should call Ana")], ["Walk daily"]) == proposal
