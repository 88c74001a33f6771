from dataclasses import replace
from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.facts import Frame, Verdict, describe, extract_facts, judge


def verdict(one, other, encoder):
    """The verdict on two messages of one fact each, which must not depend on their order."""
    [a], [b] = extract_facts([one, other], encoder)
    [forth], [back] = judge(b, [a], encoder), judge(a, [b], encoder)
    assert forth is back
    return Verdict.BOTH if forth is Verdict.UNSURE else forth


# For each attribute: one value in three languages, then a rival value in three languages.
ONE_AT_A_TIME = {
    "name": (
        ["My name is Ana", "me llamo Ana", "je m'appelle Ana"],
        ["My name is Eva", "mi nombre es Eva", "moi c'est Eva"],
    ),
    "home": (
        ["I live in Lisbon", "vivo en Lisboa", "j'habite à Lisbonne"],
        ["I moved to Porto", "me mudé a Oporto", "j'ai déménagé à Porto"],
    ),
    "age": (
        ["I'm 34", "tengo treinta y cuatro años", "j'ai 34 ans"],
        ["I'm forty-one", "tengo 41 años", "j'ai quarante et un ans"],
    ),
    "job": (
        ["I'm a baker", "soy panadera", "je suis boulanger"],
        ["I work as a pilot", "trabajo de piloto", "je suis pilote"],
    ),
    "employer": (
        ["I work at Norvik", "trabajo en Norvik", "je bosse chez Norvik"],
        ["I work for Calder", "trabajo para Calder", "je travaille chez Calder"],
    ),
    "favourite": (
        ["My favourite colour is red", "mi color favorito es el rojo", "ma couleur préférée est le rouge"],
        ["green is my favorite color", "mi color preferido es el verde", "ma couleur préférée c'est le vert"],
    ),
    "liking": (
        ["I love Chinese food", "me encanta la comida china", "j'adore la nourriture chinoise"],
        ["I hate Chinese food", "odio la comida china", "je déteste la nourriture chinoise"],
    ),
    "habit": (
        ["I smoke", "fumo a diario", "je fume tous les jours"],
        ["I don't smoke anymore", "ya no fumo", "j'ai arrêté de fumer"],
    ),
    "style": (
        ["Always keep your answers short", "dame siempre respuestas cortas", "fais toujours des réponses courtes"],
        ["Always give long answers", "dame siempre respuestas largas", "fais toujours des réponses détaillées"],
    ),
    "a relative's home": (
        ["my mum lives in Rome", "mi madre vive en Roma", "ma mère habite à Rome"],
        ["my mother moved to Vienna", "mi mamá se mudó a Viena", "ma mère a déménagé à Vienne"],
    ),
}


@pytest.mark.parametrize("attribute", ONE_AT_A_TIME)
def test_a_rival_value_replaces_in_any_language(encoder, attribute):
    for one, other in product(*ONE_AT_A_TIME[attribute]):
        assert verdict(one, other, encoder) is Verdict.REPLACES, (one, other)


@pytest.mark.parametrize("attribute", ONE_AT_A_TIME)
def test_one_value_is_the_same_in_any_language(encoder, attribute):
    for wordings in ONE_AT_A_TIME[attribute]:
        for one, other in combinations(wordings, 2):
            assert verdict(one, other, encoder) is Verdict.SAME, (one, other)


def test_the_rules_need_no_encoder():
    assert verdict("I live in Lisbon", "Vivo en Lisboa", None) is Verdict.SAME
    assert verdict("i live in graz", "i live in linz", None) is Verdict.REPLACES
    assert verdict("I love figs", "I love plums", None) is Verdict.BOTH


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("My favourite player is Messi", "My brother's favourite is Ronaldo"),
        ("mi jugador favorito es Messi", "el favorito de mi hermano es Ronaldo"),
        ("mon joueur préféré est Messi", "le préféré de mon frère est Ronaldo"),
        ("I love football", "My friend Jack dislikes football"),
        ("me encanta el fútbol", "a mi amigo Juan no le gusta el fútbol"),
        ("j'adore le foot", "mon ami Jacques déteste le foot"),
        ("I'm allergic to peanuts", "I'm allergic to walnuts"),
        ("I speak Greek", "hablo sueco"),
        ("I have a dog named Rex", "I have a dog named Bo"),
        ("my older brother lives in Cork", "my younger brother lives in Sligo"),
        ("My favourite film is Alien", "My favourite book is Dune"),
        ("I love olives", "I love olive oil"),
        ("I love Korean food", "I love Korean films"),
        ("j'aime les poires", "j'aime les poireaux"),
        ("I'm hooked on padel", "la réglisse me répugne"),
        ("I love coffee", "I quit coffee"),
        ("I live in Lisbon", "I work in Lisbon"),
        ("I live in Lisbon", "I'm from Porto"),
        ("I live in Lisbon", "I live in Portugal"),
        ("I live in Lisbon", "I used to live in Porto"),
        ("I live in Lisbon", "I moved to Linux"),
        ("I'm 34", "my car is 12 years old"),
        ("I was born in 1990", "my birthday is on 3 May"),
        ("I'm a nurse", "I also work as a translator"),
        ("I'm a nurse", "I'm training to be a pilot"),
        ("My name is Ana", "I'm a Scorpio"),
        # Look-alikes, as long histories hold them.
        ("Ghent is one of my favourite cities", "Turin is one of my favourite cities"),
        ("I'm a big reader", "I love reading horror"),
        ("I have an iPhone", "I have a Samsung fridge"),
        ("tengo un iPhone", "tengo una tele Xiaomi"),
        ("I drive a Fiat", "I have a Honda generator"),
        ("I work as a baker", "I teach my nephew to fish"),
        ("I work at Norvik", "I joined Riverside Chess Club"),
        ("I support Everton", "I support small farms now"),
        ("I'm training for a triathlon", "I finished a triathlon in 2019"),
        ("My daughter is 4", "My daughter is 15"),
        ("My sister lives in Graz", "My sister lives in Turin"),
        ("My grandpa passed away", "My grandpa was a miner"),
        ("I swim every Friday", "I'm a swimmer now"),
        ("I live in Graz", "My home is about 2 km from the lake"),
    ],
)
def test_facts_that_can_both_be_true_both_stay(encoder, one, other):
    a, b = describe([one, other], encoder)
    assert {*judge(a, [b], encoder), *judge(b, [a], encoder)} <= {Verdict.BOTH, Verdict.UNSURE}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("I work at Norvik", "I quit Norvik"),
        ("I have a boat", "vendí el barco"),
        ("I'm vegan", "dejé de ser vegano"),
        ("I play squash", "I used to play squash"),
        ("I have no pets", "j'ai un lapin"),
        ("I'm single", "my husband is called Piet"),
        ("I have a cat named Fig", "my cat Fig died"),
        ("je suis dentiste", "I'm retired"),
    ],
)
def test_an_ending_or_an_excluding_state_replaces(encoder, one, other):
    assert verdict(one, other, encoder) is Verdict.REPLACES


@pytest.mark.parametrize(
    ("one", "other"),
    [("My daughter is 4", "My daughter is 5"), ("My sister lives in Graz", "My sister moved to Turin")],
)
def test_a_birthday_or_a_move_of_an_unnamed_relative_replaces(encoder, one, other):
    assert verdict(one, other, encoder) is Verdict.REPLACES


def test_a_paraphrase_that_no_table_holds_is_the_same(encoder):
    assert verdict("I'm going through the menopause", "estoy pasando por la menopausia", encoder) is Verdict.SAME


def test_a_fact_in_the_third_person_joins_its_first_person_twin(encoder):
    mine = describe(["I live in Graz", "I love tea", "my sister is a vet"], encoder)
    theirs = describe(["User lives in Graz", "Likes tea", "User's sister works as a veterinarian"], encoder)
    for index, fact in enumerate(theirs):
        assert [v is Verdict.SAME for v in judge(fact, mine, encoder)] == [i == index for i in range(3)]


@pytest.mark.parametrize(
    "text",
    [
        "I work as a baker and I work as a pilot",
        "Trabajo en Norvik. Trabajo en Calder.",
        "j'habite à Dole et j'habite à Metz",
    ],
)
def test_rival_values_said_in_one_breath_stand_together(encoder, text):
    [[a, b]] = extract_facts([text], encoder)
    assert Verdict.REPLACES not in judge(a, [b], encoder) + judge(b, [a], encoder)


def test_identical_text_is_the_same_whatever_is_stored_with_it(encoder):
    [fact] = describe(["Box breathing before meetings"], encoder)
    assert judge(fact, [replace(fact, frame=Frame.from_json({}), vector=None, category="other")], encoder) == [
        Verdict.SAME
    ]


def test_the_one_rival_is_found_among_many_memories_with_or_without_vectors(encoder):
    known = describe([f"I love gadget {number}" for number in range(500)] + ["I live in Graz"], None)
    [new] = describe(["I moved to Linz"], encoder)
    assert judge(new, known, encoder) == [Verdict.BOTH] * 500 + [Verdict.REPLACES]
    assert judge(new, [], encoder) == []


SUBJECTS = ["I", "I now", "I don't", "I used to", "I also", "my sister", "my wife Ana", "my dog", "ya no", "je"]
VERBS = [
    "live in", "love", "hate", "am", "am a", "have", "have a", "quit", "work at", "drive a", "moved from Graz to",
    "vivo en", "suis",
]  # fmt: skip
OBJECTS = [
    "Graz", "Lisbon", "Portugal", "tea", "green tea", "nurse", "34", "two cats", "Toyota", "vegan", "single", "Ana",
    "zither",
]  # fmt: skip
STATEMENTS = st.tuples(*map(st.sampled_from, (SUBJECTS, VERBS, OBJECTS))).map(" ".join)


@given(texts=st.lists(STATEMENTS, min_size=2, max_size=5), with_encoder=st.booleans())
def test_every_verdict_is_symmetric_and_a_fact_is_the_same_as_itself(encoder, texts, with_encoder):
    used = encoder if with_encoder else None
    facts = describe(texts, used)
    assert all(judge(fact, [fact], used) == [Verdict.SAME] for fact in facts)
    for a, b in combinations(facts, 2):
        assert judge(a, [b], used) == judge(b, [a], used)
