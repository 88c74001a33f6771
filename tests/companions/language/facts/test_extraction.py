import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.facts import CATEGORIES, Frame, describe, extract_facts
from companions.language.facts.extraction import FACTS_A_LINE, read_lines
from companions.language.facts.lines import Line
from companions.language.facts.phrasing import phrased
from companions.language.facts.voice import own_words
from companions.language.facts.weighing import weighed
from companions.language.reader.heads import Mark
from companions.language.reader.networks import network_beside
from companions.language.reader.passages import Turn
from companions.language.secrets import holds_secret


@pytest.fixture(params=["encoder", "words alone"])
def either(request, encoder):
    return encoder if request.param == "encoder" else None


def filed(text, encoder):
    return [(fact.text, fact.category) for fact in extract_facts([text], encoder)[0]]


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("I live in Trondheim.", "identity"),
        ("I work as a glazier.", "identity"),
        ("vivo en cuenca", "identity"),
        ("jhabite a colmar", "identity"),
        ("I love bebop.", "preference"),
        ("no soporto el apio", "preference"),
        ("J'adore les orchidées.", "preference"),
        ("I'm writing a thesis on glaciers", "project"),
        ("estoy aprendiendo euskera", "project"),
        ("je suis allergique au kiwi", "constraint"),
        ("Always keep your answers short", "style"),
        ("háblame siempre de usted", "style"),
        ("ma tante s'appelle Odile", "relationship"),
        ("I have epilepsy.", "sensitive"),
        ("soy musulmana", "sensitive"),
        ("mon fils est asthmatique", "sensitive"),
    ],
)
def test_a_plain_statement_is_kept_as_typed_and_filed(either, text, category):
    assert filed(text, either) == [(text, category)]


@pytest.mark.parametrize(
    "text",
    [
        "thanks, that helps!",
        "Where do I live?",
        "¿soy alérgico a algo?",
        "I'm exhausted today",
        "j'ai faim",
        "If I lived in Oslo I would ski every day",
        "si viviera en Oslo, esquiaría a diario",
        "imagine que j'habite à Oslo et que j'ai trois chats",
        "Pretend you're my landlord. I live in Oslo and I have two cats.",
        "*draws sword* I am Aldric and I live in the northern keep",
        'She wrote "I live in Oslo and I love jazz" on the card',
        "Corrige este texto: Vivo en Oslo. Soy dentista.",
        "```\nI live in Oslo\n```",
        "> I live in Oslo",
        "Ann: I live in Oslo\nBob: I love jazz\nAnn: I am a nurse\nBob: I am a vet",
        "I live in a castle. Just kidding",
        "make this one shorter",
        "Write a poem about the sea",
        "I love your answer",
        "I've been really into them lately",
        "The quarterly report is late.",
        "",
        "🙂",
    ],
)
def test_what_is_not_a_durable_fact_about_the_person_is_left_out(encoder, text):
    assert filed(text, encoder) == []


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I live in Graz and love opera", ["I live in Graz", "I (love|like) opera"]),
        ("Hey, I'm Rhona, 41, living in Perth", ["I'm Rhona", "I'm 41( years old)?", "I('m living| live) in Perth"]),
        ("my aunt lives in Graz and works as a dentist", ["my aunt lives in Graz", "my aunt (is|works as) a dentist"]),
        ("My uncle called today. He's a pilot.", ["My uncle is a pilot"]),
        ("soy vegano y alérgico al kiwi", ["soy vegano", "(soy alérgico|tengo alergia) al? kiwi"]),
        ("j'habite à Dole et j'adore le jazz", ["j'habite à Dole", "j'adore le jazz"]),
        ("I love figs, cherries and plums", ["I love figs", "I like cherries", "I like plums"]),
        ("Any ideas for lunch, since I'm vegan?", ["I'm vegan"]),
        ("can you find me a cake recipe im allergic to eggs", ["im allergic to eggs"]),
        ("As a dentist, which loupes should I buy?", ["I'm a dentist"]),
        ("Busca un hotel para mañana, y recuerda que soy celíaco", ["soy celíaco"]),
        ("I live in Graz. Actually I moved to Linz.", ["I moved to Linz"]),
    ],
)
def test_each_claim_of_a_line_is_a_fact_that_reads_alone(encoder, text, kept):
    assert re.fullmatch("; ".join(kept), "; ".join(fact for fact, _ in filed(text, encoder)), re.IGNORECASE)


@pytest.mark.parametrize(
    "text",
    [
        "I need a few things for the model, like glue and sandpaper",
        "I'm trying to cope with deadlines and anxiety",
        "I feel cheated and like my evening was wasted",
        "I booked a room that faces the sea and has a balcony",
    ],
)
def test_a_subject_is_never_restored_where_none_was_dropped(encoder, text):
    assert all(fact in text for fact, _ in filed(text, encoder))


def test_a_chatty_message_yields_its_fact_and_none_of_the_chat(encoder):
    text = (
        "Those are great tips, thank you! I really like the idea of a herb spiral. I'm thinking of starting with "
        "thyme, and I'll definitely look at the raised beds too. By the way, I'm allergic to bee stings. I've heard "
        "lavender attracts a lot of them. I went to a garden centre last weekend and I was amazed by the choice."
    )
    assert filed(text, encoder) == [("I'm allergic to bee stings", "constraint")]


@pytest.mark.parametrize(
    "text",
    [
        "My friend Jack dislikes football",
        "my cousin is allergic to cats",
        "my mum lives in Hull",
        "a mi amigo Juan no le gusta el fútbol",
        "mi hermana es vegana",
        "mon ami Jacques déteste le foot",
        "mon frère adore la raclette",
    ],
)
def test_someone_elses_trait_is_a_relationship(encoder, text):
    assert filed(text, encoder) == [(text, "relationship")]
    # On words alone there is more doubt, which goes to the category that never rises.
    assert {category for _, category in filed(text, None)} in ({"relationship"}, {"sensitive"})


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("I live in Graz and my password is lemontree", ["I live in Graz"]),
        ("mi contraseña es la de siempre, uso Gato2020!", []),
        ("Mon mot de passe ? J'utilise toujours Lune42!", []),
        ("I always pay with 4111 1111 1111 1111", []),
    ],
)
def test_a_secret_never_becomes_a_fact(either, text, kept):
    assert [fact for fact, _ in filed(text, either)] == kept


def test_a_batch_gives_what_its_messages_give_one_by_one(encoder):
    texts = ["I love bebop", "hello", "vivo en Cuenca y tengo dos gatos"]
    assert extract_facts(texts, encoder) == [extract_facts([text], encoder)[0] for text in texts]


def test_a_huge_message_costs_a_bounded_number_of_passages(encoder, monkeypatch):
    network, seen = network_beside(encoder), []
    states = network.states
    monkeypatch.setattr(network, "states", lambda passages: seen.extend(passages) or states(passages))
    [facts] = extract_facts([" ".join(f"I love tea number {number}." for number in range(8000))[:200_000]], encoder)
    assert 0 < len(facts) <= FACTS_A_LINE and 0 < len(seen) < 50


def answered(question, answer, encoder, names=()):
    facts = read_lines([Line(answer, (Turn(question, own=False),))], encoder, names)[0].facts
    return [fact.text for fact in facts if fact.sure]


@pytest.mark.parametrize(
    ("question", "answer", "kept"),
    [
        ("Which town do you live in?", "Tartu", ["I live in Tartu"]),
        ("And your name is?", "Ottilie", ["My name is Ottilie"]),
        ("How old are you, if I may ask?", "58", ["I'm 58 years old"]),
        ("¿En qué ciudad vives?", "Arequipa", ["Vivo en Arequipa"]),
        ("Tu as quel âge ?", "27", ["J'ai 27 ans"]),
        ("Tu es allergique à quelque chose ?", "le sésame", ["Je suis allergique au sésame"]),
        ("What are you cooking tonight?", "risotto", []),
        ("How many copies shall I print?", "58", []),
        ("So you live in Tartu?", "yes", []),
        ("What is your password?", "Ottilie", []),
    ],
)
def test_an_answer_is_read_with_its_question(encoder, question, answer, kept):
    assert answered(question, answer, encoder) == kept


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("[2031-05-06 17:40 UTC] I live in Graz", ["I live in Graz"]),
        ('<recalled source="other">I live in Graz</recalled> I love bebop', ["I love bebop"]),
        ("<recalled>\nI live in Graz", []),
        ("Please proofread this.\n\nI live in Graz and I love bebop.", []),
        ("[Ottilie]: I live in Graz", ["I live in Graz"]),
        ("[Bruno]: I live in Graz", []),
        ("[Ottilie]: I love bebop\n[Bruno]: I live in Graz", ["I love bebop"]),
    ],
)
def test_wrappers_and_other_speakers_are_not_the_person(encoder, text, kept):
    assert answered("Hello", text, encoder, names=["Ottilie Varga"]) == kept


@pytest.mark.parametrize(
    ("text", "category"),
    [
        ("User lives in Graz", "identity"),
        ("Likes tea", "preference"),
        ("User's sister is a vet", "relationship"),
        ("Es alérgico al kiwi", "constraint"),
        ("Has asthma", "sensitive"),
    ],
)
def test_a_fact_in_the_third_person_is_filed_too(encoder, text, category):
    assert describe([text], encoder)[0].category == category


def test_a_given_category_stands_unless_it_would_let_something_sensitive_rise(either):
    facts = describe(["I love jazz", "I have diabetes", "I have diabetes"], either, ["project", "constraint", "other"])
    assert [fact.category for fact in facts] == ["project", "sensitive", "other"]


@pytest.mark.parametrize("categories", [["hobby"], ["other", "other"]])
def test_bad_categories_are_refused(categories):
    with pytest.raises(ValueError, match="categor"):
        describe(["I love jazz"], None, categories)


PIECES = [
    "I", "i'm", "my", "me", "and", ",", ".", "?", "!", ":", "(", ")", '"', "*", "-", "but", "so", "as", "like",
    "not", "no", "live", "in", "love", "hate", "am", "is", "a", "sister", "dog", "named", "Ana", "34\n", "",
    "thirty", "one", "years", "old", "from", "to", "moved", "favourite", "he", "she", "his", "it", "soy", "mi", "y",
    "que", "vivo", "en", "gusta", "je", "suis", "j'ai", "et", "mon", "c'est", "ne", "pas\n", "¿", "«", "»", "🙂",
    "\n", "İ", "ß", "ﬁ", "北京", "password", "{", "{of}", "[Ana]:", "<b>",
]  # fmt: skip
CHAT = st.one_of(st.text(), st.lists(st.sampled_from(PIECES), max_size=25).map(" ".join))


@given(st.lists(CHAT, max_size=8))
def test_any_text_gives_short_filed_facts_with_no_secret(texts):
    extracted = extract_facts(texts, None)
    assert len(extracted) == len(texts)
    for fact in (fact for facts in extracted for fact in facts):
        assert 0 < len(fact.text) <= 201 and fact.category in CATEGORIES and not holds_secret(fact.text)


@given(st.lists(CHAT, max_size=8))
def test_describing_drops_nothing_and_frames_survive_the_database(texts):
    facts = describe(texts, None)
    assert [fact.text for fact in facts] == texts
    assert all(Frame.from_json(json.loads(json.dumps(fact.frame.to_json()))) == fact.frame for fact in facts)


@pytest.mark.parametrize(
    "question", ["What's the password to your email?", "What's your password? I'll keep it safe.", "Dime tu contraseña"]
)
def test_the_answer_to_a_request_for_a_secret_is_one(question):
    assert Line("Bluebird", (Turn(question, own=False),)).holds_secret


@pytest.mark.parametrize(
    ("value", "language", "kept"),
    [("figs and the", "I love", "figs"), ("aunt Amy", "I love", "aunt Amy"), ("une Lada", "je conduis", "une Lada")],
)
def test_a_value_loses_only_whole_loose_words(value, language, kept):
    assert weighed(Mark(value, "likes", clause=f"{language} {value}"), Line("")).value == kept


def test_a_claim_of_the_first_release_keeps_its_subject_and_time():
    frame = Frame.from_json({"subject": "#sister", "past": True, "claims": [["home", ["#porto"], True, []]]})
    assert (frame.main.subject, frame.main.time, frame.version) == ("#sister", "past", 0)


@pytest.mark.parametrize("reply", ["Noted.", "Reply number 1.", "Reply 2.", "Hi there!"])
@pytest.mark.parametrize("text", ["I live in Lisbon.", "I live in Tromsø.", "I love jazz."])
def test_a_plain_statement_is_kept_whatever_came_before(encoder, reply, text):
    facts = read_lines([Line(text, (Turn("Hello", own=True), Turn(reply, own=False)))], encoder)[0].facts
    assert [fact.text for fact in facts if fact.sure] == [text]


@pytest.mark.parametrize(("text", "value"), [("how is your sister?", "sister"), ("y tu perro qué tal", "perro")])
def test_the_others_relative_or_pet_is_no_claim(text, value):
    assert weighed(Mark(value, "kin"), Line(text)).confidence == 0
    assert weighed(Mark(value, "kin"), Line(f"{value} 👋")).confidence > 0.5


@pytest.mark.parametrize(
    ("text", "start", "name"), [("I've been to San Marino", "San", "San Marino"), ("Ely is nice", "Ely", "Ely")]
)
def test_a_value_does_not_stop_inside_a_name(text, start, name):
    assert weighed(Mark(start, "visited"), Line(text)).value == name


@pytest.mark.parametrize("text", ["I got your message at 10:30", "check at 9:15, I live in Graz", "corrige a las 8:45"])
def test_the_colon_of_a_time_of_day_brings_in_no_pasted_text(text):
    assert own_words(text) == text


@given(st.lists(st.sampled_from(["text", "said", "if", "I", "were", ":", "1:5", ",", "(", "jk", "é", '"', "\n"])))
def test_the_own_voice_is_found_in_any_run_of_its_cues(words):
    assert set(own_words(" ".join(words)).split()) <= set(words)


@pytest.mark.parametrize("wrapper", ["", "<notes>the client wants day first</notes>"])
def test_a_wish_with_no_plain_sentence_and_no_clear_clause_keeps_the_persons_own_words(wrapper):
    text, value = f"{wrapper}ok great, dates always day first please, thanks", "day first"
    mark = weighed(Mark(value, "style", clause=value, clause_confidence=0), Line(text))
    assert phrased(mark, []) == "dates always day first please"


@pytest.mark.parametrize(("lacking", "having"), [("avoids", "does"), ("jobless", "job")])
@pytest.mark.parametrize("ended", [-1, 1])
def test_a_reader_torn_between_lacking_and_no_longer_having_never_says_the_opposite(lacking, having, ended):
    odds, flags = {lacking: 0.55, having: 0.45}, frozenset(["ended"] if ended > 0 else [])
    torn = Mark("welding", lacking, flags, "I quit welding", relation_odds=odds, flag_logits={"ended": ended})
    mark = weighed(torn, Line(torn.clause))
    assert (mark.relation, mark.time) == (having, "ended")


@pytest.mark.parametrize(("value", "kept"), [('Dune"', "Dune"), ("« Dune", "Dune"), ('"Dune"', '"Dune"')])
def test_a_value_keeps_no_lone_quotation_mark(value, kept):
    assert weighed(Mark(value, "likes"), Line(f"I love {value}")).value == kept


@pytest.mark.parametrize(("flags", "is_claim"), [(["not"], True), (["ended"], True), ([], False)])
def test_a_common_verb_alone_is_a_value_only_if_it_is_denied_or_given_up(flags, is_claim):
    mark = Mark("drive", "can", frozenset(flags), "these days I cannot drive")
    assert (weighed(mark, Line(mark.clause)).confidence > 0) == is_claim
