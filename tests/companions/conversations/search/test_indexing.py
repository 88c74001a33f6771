import pytest

from companions.accounts.caching import drop_cached
from companions.accounts.locking import Stale, locked, raise_counter
from companions.conversations.models import LineIndex, Message
from companions.conversations.search import index_lines, mark_stale, vector_of_turn
from companions.language.encoder import DEFAULT_ENCODER, Encoder, get_encoder


def test_live_lines_are_indexed_before_imported_ones(log):
    log.say("Imported.", imported=True, index=False)
    live = log.say("Live.", index=False)
    assert index_lines(log.person, limit=1)
    assert LineIndex.objects.get().message == live
    assert index_lines(log.person)
    assert not index_lines(log.person)


def test_a_batch_of_long_lines_is_cut_short(log, monkeypatch):
    monkeypatch.setattr("companions.conversations.search.indexing.BATCH_CHARACTERS", 100)
    log.say(*["A fairly long line about nothing much, which goes on for a while."] * 5, index=False)
    index_lines(log.person)
    assert Message.objects.filter(to_index=True).count() == 3


def test_nothing_is_written_after_a_deletion(log):
    log.say("I live in Bergen.", index=False)
    as_the_worker_read_it = log.person
    with locked(log.person) as person:
        raise_counter(person, "epoch")
    with pytest.raises(Stale):
        index_lines(as_the_worker_read_it)
    assert not LineIndex.objects.exists()


def test_indexing_a_line_twice_changes_nothing(log):
    log.say("Last week my dog ran off. It took us the whole of the afternoon to find him. He was at the butcher's.")
    before = log.search("Where was my dog?").hits
    Message.objects.update(to_index=True)
    log.index()
    assert log.search("Where was my dog?").hits == before != []


def test_without_an_encoder_words_and_dates_work_and_vectors_catch_up(log, settings):
    settings.ENCODER = "none"
    log.say("I adopted a dog last month.", at="2025-06-10T10:00")
    assert [(hit.in_window, hit.relevant) for hit in log.search("dog in May 2025").hits] == [(True, True)]
    settings.ENCODER = DEFAULT_ENCODER
    assert log.found("¿Tengo un perro?") == []
    assert mark_stale(DEFAULT_ENCODER) == [log.pk]
    log.index()
    assert log.found("¿Tengo un perro?") == ["I adopted a dog last month."]
    assert mark_stale(DEFAULT_ENCODER) == []


def test_another_encoders_vectors_are_never_used(log):
    log.say("I have a dog called Bruno.")
    assert log.found("perro")
    LineIndex.objects.update(encoder="older")
    drop_cached(log.pk)
    assert log.found("perro") == []
    assert mark_stale(DEFAULT_ENCODER) == [log.pk]


def test_lines_indexed_by_an_earlier_release_get_their_terms_and_keep_their_vectors(log, monkeypatch):
    log.say("I have a dog called Bruno.")
    before = LineIndex.objects.values_list("vectors", "terms", "terms_by").get()
    LineIndex.objects.update(terms=b"", terms_by="")
    assert mark_stale(DEFAULT_ENCODER) == [log.pk]
    monkeypatch.delattr(Encoder, "encode")
    log.index()
    assert LineIndex.objects.values_list("vectors", "terms", "terms_by").get() == before


def test_a_line_that_was_encoded_for_its_turn_is_not_encoded_again(log, monkeypatch):
    text = "Last week my dog ran off, and we looked for him everywhere. In the end he was at the butcher's, as usual."
    log.say(text)
    vector_of_turn(log.person, get_encoder(), text)
    monkeypatch.setattr(Encoder, "encode", lambda self, texts: pytest.fail() if texts else [])
    log.say(text)
    assert len({bytes(vectors) for vectors in LineIndex.objects.values_list("vectors", flat=True)}) == 1
