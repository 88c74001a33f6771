import pytest

from companions.accounts.models import Person
from companions.conversations.scope import Scope
from companions.language.echo import CLOSE, OPEN
from companions.language.time_phrases import TimePhraseError

FILLER = "The committee met again and went over the usual points without deciding much. "


def test_a_line_is_found_by_its_words_before_any_worker_has_run(log):
    log.say("Ya pagué las facturas del camión.", "It rained all night.", index=False)
    assert log.found("factura camion") == ["Ya pagué las facturas del camión."]


def test_a_line_that_waits_for_its_vectors_competes_with_indexed_ones(log):
    log.say("The kayak rental was closed.", "We had a picnic by the lake.")
    log.say("I bought a yellow kayak paddle.", at="2026-01-09T10:00", index=False)
    assert log.found("Which kayak paddle did I buy?")[0] == "I bought a yellow kayak paddle."


def test_a_line_is_found_by_its_meaning_in_another_language(log):
    log.say("Tengo un perro que se llama Bruno.", "The invoice is late.")
    assert log.found("dog") == ["Tengo un perro que se llama Bruno."]


@pytest.mark.parametrize("query", ["Zanzibar", "invoice", "What happened to the submarine?", "", "  ", "%_\\"])
def test_a_query_that_matches_nothing_returns_nothing(log, query):
    log.say("I live in Oslo.", "ok", "Noted!", "My aunt bakes wonderful bread.")
    assert log.found(query) == []


def test_keywords_return_matching_lines_and_not_their_neighbours(log):
    log.say("How did the audition go?", "Terribly, I forgot the second verse.")
    assert log.found("audition") == ["How did the audition go?"]


def test_a_question_finds_the_answer_that_shares_no_word_with_it(log):
    log.say("How did the audition go?", role="companion")
    log.say("Terribly, I forgot the second verse.")
    log.say("The bus was late this time.", at="2026-01-08T10:00")
    hits = log.search("What happened at my audition?").hits
    assert [(hit.message.text[:8], hit.relevant) for hit in hits] == [("How did ", True), ("Terribly", True)]


def test_a_line_that_merely_stands_near_a_match_is_not_relevant(log):
    log.say("The boiler is leaking again.", "Anyway, penguins are funny birds.")
    assert [hit.relevant for hit in log.search("What is wrong with the boiler?").hits] == [True, False]


def test_the_window_comes_first_and_lines_outside_it_are_marked(log):
    log.say("The roof, the roof, always the roof.", at="2026-02-01T10:00")
    log.say("Someone came about the roof and the gutters and the chimney.", "I had soup.", at="2026-03-09T15:00")
    results = log.search("roof yesterday")
    assert (results.phrase, results.words) == ("yesterday", "roof")
    assert [(hit.message.text[:8], hit.rank, hit.in_window) for hit in results.hits] == [
        ("The roof", 2, False),
        ("Someone ", 1, True),
    ]
    assert [text[:7] for text in log.found("roof yesterday", limit=1)] == ["Someone"]


def test_a_partial_match_in_the_window_beats_a_full_one_outside(log):
    log.say("The builder's quote for the slate roof was high.", at="2026-03-07T10:00")
    log.say("A pigeon sat on the roof.", at="2026-03-09T15:00")
    assert log.found("What about the builder's quote for the slate roof yesterday?", limit=1) == [
        "A pigeon sat on the roof."
    ]


def test_a_request_is_read_as_a_sentence_even_without_a_question_mark(log):
    log.say("I work as a nurse.", "My aunt bakes wonderful bread.")
    assert log.found("remind me what my job is")[0] == "I work as a nurse."


def test_the_window_is_read_in_the_persons_time_zone(log):
    log.say("Late line.", at="2026-03-08T20:00")
    assert log.found("yesterday") == []
    Person.objects.update(timezone="Asia/Tokyo")
    assert log.found("yesterday") == ["Late line."]


@pytest.mark.parametrize("query", ["yesterday", "What did we talk about yesterday?", "¿De qué hablamos ayer?"])
def test_a_phrase_alone_lists_the_window_without_documents(log, query):
    log.say("Second.", at="2026-03-09T18:00")
    log.say("First.", at="2026-03-09T08:00")
    log.say("Lease agreement, clause four.", at="2026-03-09T09:00", kind="document")
    log.say("Another day.", at="2026-03-07T08:00")
    assert log.found(query) == ["First.", "Second."]
    assert (log.found(query, limit=1), log.search(query, limit=1).total) == (["First."], 2)
    assert log.found("lease yesterday") == ["Lease agreement, clause four."]


def test_a_line_is_in_the_window_that_it_speaks_of(log):
    log.say("I ran a marathon last month.", at="2025-06-10T10:00")
    log.say("The marathon on TV is dull.", at="2025-08-10T10:00")
    assert [hit.in_window for hit in log.search("marathon in May 2025").hits] == [True, False]


def test_an_impossible_date_is_refused_unless_the_caller_is_lenient(log):
    log.say("The plumber is coming.")
    with pytest.raises(TimePhraseError):
        log.search("plumber on 31 February 2025")
    assert log.found("plumber on 31 February 2025", lenient=True) == ["The plumber is coming."]


def test_the_end_of_a_long_line_is_found_and_the_line_returned_whole(log):
    text = FILLER * 2000 + "The password of the vault is kept by Odile."
    log.say(text, "The vault was cold.")
    assert log.found("Odile vault")[0] == text


def test_a_remark_in_passing_is_found_by_its_meaning(log):
    text = FILLER * 5 + "By the way, my doctor says that I must never eat peanuts or walnuts."
    log.say(text, FILLER)
    assert log.found("¿Qué frutos secos no puedo comer?")[0] == text


@pytest.mark.parametrize("query", ["東京", "猫"])
def test_scripts_without_spaces_are_found_by_a_word_or_a_character(log, query):
    log.say("東京で猫を飼っています", "明日は雨です", index=False)
    assert log.found(query) == ["東京で猫を飼っています"]


def test_a_named_speaker_and_the_side_asked_about_come_first(log):
    log.say("I recommend the mushroom risotto.", speaker="Noor")
    log.say("I recommend the mushroom soup.", role="companion", speaker="Pablo", at="2026-01-07T10:00")
    assert "risotto" in log.found("Which mushroom dish does Noor recommend?")[0]
    assert "soup" in log.found("Which mushroom dish does Pablo recommend?")[0]
    assert "risotto" in log.found("Which mushroom dish did I recommend?")[0]
    assert "soup" in log.found("Which mushroom dish did you recommend?")[0]


def test_our_own_context_sent_back_is_not_searched(log):
    log.say(f"{OPEN}Lives in Reykjavik.{CLOSE} Good morning, sunshine.", f"{OPEN}Reykjavik{CLOSE}")
    assert log.found("Reykjavik") == []
    assert len(log.found("sunshine")) == 1


def test_a_scope_keeps_to_its_conversations_and_lines(log):
    here = log.say("Tulips here.", conversation="here", off_record=True)
    there = log.say("Tulips there.", conversation="there")
    log.say("Tulips off the record.", conversation="there", off_record=True)
    log.say("Tulips withheld.", conversation="here", withheld=True)
    hidden = log.say("Tulips hidden.", conversation="there")
    log.say("Tulips elsewhere.", conversation="elsewhere")
    scope = Scope(here.conversation_id, frozenset([there.conversation_id]), frozenset([hidden.pk]))
    for query in ("tulips", "5 January 2026"):
        assert sorted(log.found(query, scope=scope)) == ["Tulips here.", "Tulips there."]
        assert log.search(query, scope=scope).total == 2
        assert log.found(query, scope=Scope()) == []
        assert len(log.found(query)) == 6


def test_one_person_never_finds_anothers_lines(log, new_log):
    log.say("The tulips are out.")
    assert new_log("other").found("tulips") == []


def test_deep_search_reranks_and_keeps_the_window_first(log):
    log.say("My sister lives in Quito.", "My sister never tells me where she lives, does she?")
    log.say("My sister called about where the cousins live.", at="2026-03-09T10:00")
    assert log.search("Where does my sister live?", effort="deep").reranked
    assert log.found("Which city does my sister live in?", effort="deep", limit=1) == ["My sister lives in Quito."]
    assert "called" in log.found("Where does my sister live, yesterday?", effort="deep", limit=1)[0]


def test_deep_search_says_so_when_it_has_no_reranker(log, settings):
    settings.RERANKER = "none"
    log.say("My sister lives in Quito.")
    results = log.search("sister", effort="deep")
    assert (results.reranked, len(results.hits)) == (False, 1)


@pytest.mark.parametrize(
    ("language", "question", "answer"),
    [
        ("en", "Which animals are in the house?", "ferret"),
        ("es", "¿Qué mascotas hay en casa?", "conejo"),
        ("fr", "Quels animaux sont chez nous ?", "lapin"),
    ],
)
def test_a_question_about_a_kind_of_thing_finds_a_line_that_names_one(log, language, question, answer):
    Person.objects.update(language=language)
    log.say(f"{question[:-1]} ...", index=False)
    log.say(f"zzz {answer}", "zzz zorglub", at="2026-01-08T10:00", index=False)
    assert [text for text in log.found(question) if "zzz" in text] == [f"zzz {answer}"]


def test_someone_is_named_by_what_the_other_side_keeps_greeting_them_as_but_not_in_a_turn(log):
    for day in (5, 6, 7):
        log.say("Hey Mimi, long day?", at=f"2026-01-0{day}T10:00")
    log.say("I collect old maps.", at="2026-01-08T10:00", role="companion")
    log.say("I collect old coins.", at="2026-01-09T10:00")
    assert log.found("What does Mimi collect?")[0] == "I collect old maps."
    assert log.found("Mimi, what should we collect?", lenient=True)[0] != "I collect old maps."


def test_lines_that_share_one_word_with_a_question_do_not_fill_the_window(log):
    log.say(*(f"A pigeon sat on roof number {number}." for number in range(12)), at="2026-03-09T15:00", index=False)
    log.say("The builder's quote for the slate roof was high.", at="2026-03-10T10:00", index=False)
    hits = log.search("What about the builder's quote for the slate roof yesterday?").hits
    assert [hit.rank for hit in hits if not hit.in_window] == [10]
    assert all(hit.in_window for hit in log.search("slate roof yesterday").hits)


def test_an_answer_that_shares_no_word_with_the_question_is_returned(log):
    log.say("he comprado los billetes", "840 euros ida y vuelta")
    assert "840 euros ida y vuelta" in log.found("¿Cuánto costó el vuelo?")
