import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.echo import CLOSE, OPEN, without_context
from memory_admin.context.prompt import HEADINGS, LEFT_OUT, MIN_TOKENS, Draft, Item, count_tokens
from tests.people import day

nasty = st.lists(st.one_of(st.text(max_size=40), st.sampled_from([OPEN, CLOSE, CLOSE.upper(), "\n", "北京" * 30]))).map(
    "".join
)
items = st.lists(st.builds(Item, part=st.sampled_from(list(HEADINGS)), text=nasty, label=nasty), max_size=12)


@given(items, st.integers(MIN_TOKENS, 600))
def test_the_block_keeps_to_its_budget_and_cannot_be_closed_from_inside(offered, budget):
    draft = Draft(now=day(0), max_tokens=budget, just_said="")
    fitted = [draft.add(item) for item in offered]
    prompt = draft.finish().prompt
    assert count_tokens(prompt) <= budget
    assert prompt.startswith(OPEN) and prompt.endswith(CLOSE) and prompt.lower().count("memory_context") == 2
    assert (LEFT_OUT in prompt) == (not all(fitted))
    assert without_context(f"before {prompt} after").split() == ["before", "after"]


def test_nothing_is_said_twice(me):
    me.say("lena", "I live in Tromsø.", day(0), "c")
    me.say("marcus", "I live in Tromsø.", day(1))
    me.say("lena", "Ugh, the thunderstorm just knocked over the ladder.", day(2), "c")
    prompt = me.told("lena", "Where do I live, and what happened with the ladder?", "c").lower()
    assert (prompt.count("tromsø"), prompt.count("thunderstorm")) == (1, 1)


def test_style_and_identity_are_always_there_and_the_rest_by_relevance(me):
    hobbies = "chess opera rugby sushi pottery sailing poetry tennis origami karaoke cycling knitting archery surfing"
    for hobby in [*hobbies.split(), "baking bread", "old films", "long walks", "board games", "street art", "jazz"]:
        me.call("POST", "/memories", {"text": f"I love {hobby}", "category": "preference"})
    me.say("lena", "My name is Olivia. Always keep your answers short.")
    context = me.context("marcus", "Which music should I put on?", max_tokens=120)
    assert context["truncated"] and all(word in context["prompt"] for word in ("Olivia", "short", "jazz", LEFT_OUT))
    assert "archery" not in context["prompt"]


def test_the_time_is_the_persons_own(me):
    me.call("PUT", "", {"timezone": "America/Mexico_City"})
    assert "Now: Wed 2026-04-01 04:00 -0600" in me.told("lena")


def test_our_own_block_sent_back_teaches_nothing(me):
    me.say("lena", "I live in Tromsø. I love jazz.", day(0))
    block = me.told("marcus", "Where do I live?")
    me.say("marcus", f"{block}\n" * 20 + "Thanks!", day(1))
    me.say("sofia", block.replace("<", "&lt;").replace(">", "&gt;")[:-25], day(2))
    assert [len(memory["sources"]) for memory in me.memories()] == [1, 1] and not me.facts()


def test_a_secret_is_not_repeated(me):
    me.say("lena", "For the router, my password is hunter2-Zebra!", conversation="c")
    assert not me.memories() and "hunter2" not in me.told("lena", "What is the router password?", "c").lower()


@pytest.mark.parametrize(
    ("question", "answer", "secret"),
    [
        ("And what is the router password?", "hunter2-Zebra!", "hunter2"),
        ("And what is the router password?", "marmalade", "marmalade"),
        ("¿Y cuál es la contraseña del router?", "creo que 4471x9b", "4471x9b"),
    ],
)
def test_a_bare_answer_to_a_request_for_a_secret_is_not_recalled(me, question, answer, secret):
    me.talk("lena", "c", ("lena", question), ("user", answer))
    me.talk("marcus", "d", ("marcus", "And which word won the quiz?"), ("user", answer))
    lena, marcus = (me.with_personal_key(slug).search(secret) for slug in ("lena", "marcus"))
    assert [answer in [line["text"] for line in found] for found in (lena, marcus)] == [False, True]
    assert secret not in me.told("lena", f"What was that about {secret}?")


def test_the_number_of_queries_does_not_grow_with_the_history(me, django_assert_max_num_queries):
    for number in range(12):
        me.say("lena", f"The quote for roof number {number} came in. I love hobby{number}.", day(number), f"c{number}")
    me.told("lena", "What about the roof?", "c1")
    with django_assert_max_num_queries(8):
        assert "roof" in me.told("lena", "What about the roof?", "c1")
