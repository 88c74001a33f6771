import pytest

from companions.accounts.caching import drop_cached
from companions.accounts.locking import locked, raise_counter
from companions.conversations.models import LineIndex, Message
from companions.conversations.scope import Scope
from companions.conversations.search import cache, open_index
from companions.language.encoder import get_encoder


def scored(log, query):
    return [(hit.message.pk, hit.rank, hit.score) for hit in log.search(query).hits]


def test_a_warm_search_is_one_query_and_none_if_nothing_matches(log, django_assert_num_queries):
    log.say(*(f"Invoice {number} is open." for number in range(30)))
    person = log.person
    log.search("invoice")
    with django_assert_num_queries(1):
        assert len(log.found("invoice", person=person)) == 10
    with django_assert_num_queries(0):
        assert log.found("walrus", person=person) == []


def test_new_lines_and_their_vectors_are_noticed(log):
    log.say("The invoice is late.")
    assert log.found("perro") == []
    log.say("I have a dog called Bruno.", index=False)
    assert (len(log.found("Bruno")), len(log.found("perro"))) == (1, 0)
    log.index()
    assert len(log.found("perro")) == 1


def test_a_deletion_elsewhere_is_noticed_by_the_epoch(log):
    line = log.say("I live in Bergen.", "Bergen is wet.")
    assert log.search("Bergen").total == 2
    with locked(log.person) as person:
        line.delete()
        raise_counter(person, "epoch")
    assert log.search("Bergen").total == 1


def test_a_line_withheld_during_a_request_is_left_out(log):
    line = log.say("I live in Bergen.")
    person, scope = log.person, Scope(current=line.conversation_id)
    assert log.found("Bergen", scope=scope)
    Message.objects.update(withheld=True, to_learn=False)
    assert log.found("Bergen", scope=scope, person=person) == []


def test_catching_up_reloading_and_reindexing_give_the_same_results(log):
    query = "What did I plant in the garden?"
    for turn, text in enumerate(["I planted beans.", "Which garden?", "The garden behind the shed.", "Beans grow."]):
        log.say(text, conversation="ab"[turn % 2])
        log.search(query)
    caught_up = scored(log, query)
    drop_cached(log.pk)
    assert scored(log, query) == caught_up != []
    with locked(log.person) as person:
        LineIndex.objects.all().delete()
        Message.objects.update(to_index=True)
        raise_counter(person, "epoch")
    log.index()
    # On some processors, a vector differs a little with the batch that it was encoded in.
    assert scored(log, query) == [(pk, rank, pytest.approx(score, abs=0.1)) for pk, rank, score in caught_up]


def test_the_least_recently_searched_person_makes_room(log, new_log, settings):
    other = new_log("other")
    for one in (log, other):
        one.say("The tulips are out.")
    log.search("tulips")
    settings.CACHE_BYTES = cache._entries.bytes * 2
    other.search("tulips")
    assert cache._entries.get(log.pk) is None
    assert cache._entries.get(other.pk) is not None
    assert log.found("tulips")


def test_a_turn_later_one_query_brings_the_index_up_to_date(log, django_assert_num_queries):
    log.say("The invoice is late.")
    log.search("invoice")
    log.say("I have a dog called Bruno.")
    person = log.person
    with django_assert_num_queries(1), open_index(person, get_encoder()) as index:
        assert index.encoded.values.tolist() == [True, True]


def test_loading_an_index_stems_no_line_and_ranks_as_stemming_would(log, monkeypatch):
    log.say("Did I plant beans?", "I planted them behind the shed.", "東京で豆", at="2026-01-05T10:00:00.999999")
    with monkeypatch.context() as patch:
        patch.delattr(cache, "pack_terms")
        from_stored_terms = scored(log, "What did I plant?"), scored(log, "豆")
    LineIndex.objects.update(terms=b"", terms_by="older")
    drop_cached(log.pk)
    assert (scored(log, "What did I plant?"), scored(log, "豆")) == from_stored_terms and all(from_stored_terms)
    with open_index(log.person, get_encoder()) as index:
        assert index.at.values.tolist() == [line.at.timestamp() for line in Message.objects.all()]
