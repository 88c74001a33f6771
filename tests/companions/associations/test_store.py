from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from companions.accounts.caching import clear_caches
from companions.accounts.locking import Stale, locked, raise_counter
from companions.accounts.models import Organization, Person
from companions.associations import journal, live, recording, snapshots, store
from companions.associations.declarations import (
    declare,
    export_declared,
    forget_all_declared,
    forget_declared,
    restore_declared,
    retract,
)
from companions.associations.graph import Graph
from companions.associations.hearing import MAX_TERMS, heard_in
from companions.associations.lookup import look_up, overview
from companions.associations.models import Declaration, Event, Snapshot
from companions.conversations.cast import companions_of, find_companion, put_companion
from companions.conversations.log import Line, store_lines
from companions.errors import Invalid, NotFound
from companions.language.echo import CLOSE, OPEN
from companions.language.terms import stems

pytestmark = pytest.mark.django_db
WORDS = ["engine", "piano", "garden", "tomato", "river", "trout", "violin", "comet"]


class Speaker:
    """A new person, and what the floors above would do on their behalf."""

    def __init__(self, organization):
        self.person = Person.objects.create(organization=organization)

    def companion(self, slug="ada"):
        return find_companion(self.person, slug)

    def say(self, *texts, to="ada", role="user", **fields):
        cast = [self.companion(slug) for slug in to.split()]
        lines = [Line(role, text, **fields) for text in texts]
        with locked(self.person):
            return store_lines(self.person, conversation=to, cast=cast, lines=lines).ids

    def work(self):
        return sum(iter(lambda: store.catch_up(self.person), False))

    @contextmanager
    def erasing(self):
        with locked(self.person):
            raise_counter(self.person, "epoch")
            yield self.person.messages
            store.forget_lines(self.person, heard_by=[one.pk for one in companions_of(self.person)])

    def delete(self, ids):
        with self.erasing() as messages:
            messages.filter(client_id__in=ids).delete()

    def mark(self, ids, **marks):
        with self.erasing() as messages:
            lines = messages.filter(client_id__in=ids)
            lines.update(to_learn=False, **marks)
            store.relearn_lines(self.person, list(lines.values_list("pk", flat=True)))

    def primed(self, text, to="ada"):
        return [item.word for item in store.prime(self.person, self.companion(to), text, limit=8)]

    def graph(self, to="ada"):
        with live.reading(self.person, self.companion(to).pk, budget=10**6) as held:
            return held.replay.graph

    def declare(self, term, other, kind="relation", to="ada"):
        return declare(self.person, self.companion(to), kind=kind, term=term, other=other)

    def stored_words(self):
        graphs = [snapshots.decode(bytes(row.state)) for row in Snapshot.objects.filter(person=self.person)]
        return (
            {node.word for graph in graphs for node in graph.nodes.values()}
            | {word for event in Event.objects.filter(person=self.person) for _, word in event.terms}
            | {word for row in self.person.declarations.all() for word in (row.word, row.other_word)}
        )


@pytest.fixture
def society():
    clear_caches()
    organization = Organization.objects.create(slug="associating", name="Associating")
    for slug, kind in {"ada": "companion", "bo": "companion", "bot": "agent", "doc": "psychologist"}.items():
        put_companion(organization.pk, slug, name=slug, kind=kind)
    return organization


@pytest.fixture
def me(society):
    return Speaker(society)


@pytest.fixture
def small_batches(monkeypatch):
    for name, value in {"BATCH": 20, "SNAPSHOT_EVERY": 2, "CHECK_EVERY": 1}.items():
        monkeypatch.setattr(recording, name, value)
    monkeypatch.setattr(journal, "PAGE", 3)
    monkeypatch.setattr(live, "NEAR", 1)
    monkeypatch.setattr(live, "FAR", 3)


@pytest.mark.parametrize(
    ("said", "cue", "word"),
    [
        ("The engines of the tractors", "engine", "tractors"),
        ("Las canciones de mi abuela", "canción", "abuela"),
        ("Les jardins de la bibliothèque", "jardin", "bibliothèque"),
    ],
)
def test_terms_are_matched_by_stem_and_given_as_whole_words(me, said, cue, word):
    me.say(said)
    assert store.prime(me.person, me.companion(), cue, limit=5) == [store.Primed(cue, word, 1.0, False)]


def test_each_companion_and_each_person_has_associations_of_their_own(me, society):
    me.say("sun mass")
    me.say("sun cream", to="bot")
    me.work()
    assert [me.primed("sun", to) for to in ("ada", "bot", "bo")] == [["mass"], ["cream"], []]
    assert Speaker(society).primed("sun") == []


@pytest.mark.parametrize(
    ("text", "how"),
    [
        ("sun mass", {"role": "companion"}),
        ("sun mass", {"kind": "document"}),
        ("sun mass", {"kind": "action"}),
        ("sun mass", {"off_record": True}),
        ("sun mass", {"withheld": True}),
        ("sun mass", {"to": "doc"}),
        ("sun mass", {"to": "ada bo"}),
        ("sun mass, and my password is hunter2!x", {}),
        (f"{OPEN}sun mass{CLOSE}", {}),
    ],
)
def test_only_the_persons_own_open_words_to_one_companion_are_learnt(me, text, how):
    me.say(text, **how)
    assert me.primed("sun") == []
    me.work()
    assert me.stored_words() == set()


def test_nothing_changed_costs_a_turn_no_query_and_the_worker_one(me, django_assert_num_queries):
    me.say("sun mass")
    ada = me.companion()
    me.work()
    me.primed("sun")
    with django_assert_num_queries(0):
        assert store.prime(me.person, ada, "sun", limit=3)
    with django_assert_num_queries(1):
        assert not store.catch_up(me.person)


def test_the_worker_keeps_a_cached_graph_up_to_date(me, django_assert_num_queries):
    ada = me.companion()
    me.primed("sun")
    me.say("sun mass")
    me.work()
    with django_assert_num_queries(0):
        assert store.prime(me.person, ada, "sun", limit=3)


def test_a_cache_notices_the_writes_and_deletions_of_another_process(me):
    first = me.say("sun mass")
    assert me.primed("sun") == ["mass"]
    me.say("sun cream", "sun cream")
    me.declare("sun", "summer")
    assert me.primed("sun") == ["summer", "cream", "mass"]
    me.delete(first)
    assert me.primed("sun") == ["summer", "cream"]


def test_the_cache_stays_within_its_share(society, settings):
    settings.CACHE_BYTES = 100_000
    for _ in range(8):
        speaker = Speaker(society)
        speaker.say(" ".join(WORDS))
        assert speaker.primed("engine")
    assert 0 < live._cache.bytes <= 20_000


@pytest.mark.parametrize("withhold", [False, True])
def test_erased_words_leave_every_table_at_once_and_the_rest_is_still_there(me, small_batches, withhold):
    me.say("sun mass", "sun cream")
    secret = me.say("sun Tromsø")
    me.say("sun hat", "sun flower")
    me.work()
    assert "tromsø" in me.primed("sun") and Snapshot.objects.exists()
    with me.erasing() as messages:
        lines = messages.filter(client_id__in=secret)
        lines.update(withheld=True, to_learn=False) if withhold else lines.delete()
    assert me.stored_words() == {"sun", "mass", "cream", "hat", "flower"}
    assert sorted(me.primed("sun")) == ["cream", "flower", "hat", "mass"]


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["ada", "bo"]),
            st.lists(st.sampled_from(WORDS), min_size=1, max_size=3).map(" ".join),
            st.sampled_from(["work", "work", "step", "read", "restart", "delete", "story", "story"]),
            st.integers(0, 20),
        ),
        min_size=4,
        max_size=14,
    )
)
def test_after_any_work_the_state_is_that_of_a_history_less_deletions_and_stories(society, small_batches, script):
    me, kept, stories = Speaker(society), [], set()
    for to, text, then, which in script:
        kept.append((me.say(text, to=to), to, text))
        if then == "delete":
            me.delete(kept.pop(which % len(kept))[0])
        elif then == "story":
            [line] = kept[which % len(kept)][0]
            stories ^= {line}
            me.mark([line], fiction=line in stories)
        else:
            {"work": me.work, "step": lambda: store.catch_up(me.person), "read": me.graph, "restart": clear_caches}[
                then
            ]()
    for companion in ("ada", "bo"):
        expected = Graph()
        for text in [text for [line], to, text in kept if to == companion and line not in stories]:
            expected.hear(heard_in(text))
        assert me.graph(companion) == expected
        me.work()
        clear_caches()
        assert me.graph(companion) == expected


@pytest.mark.parametrize("mark", ["fiction", "off_record"])
def test_a_marked_line_teaches_nothing_until_it_is_unmarked(me, small_batches, mark):
    me.say("sun mass")
    marked = me.say("sun dragon")
    me.say("river trout", "river comet", to="bo")
    me.work()
    for is_marked, words in ((True, ["mass"]), (False, ["dragon", "mass"])):
        me.mark(marked, **{mark: is_marked})
        assert sorted(me.primed("sun")) == words
        me.work()
        assert me.stored_words() == {"sun", "river", "trout", "comet", *words}


def test_a_batch_read_before_a_deletion_is_not_written(me):
    ids = me.say("sun mass")
    as_the_worker_saw = Person.objects.get(pk=me.person.pk)
    me.say("sun cream")
    me.delete(ids)
    with pytest.raises(Stale):
        store.catch_up(as_the_worker_saw)
    assert me.stored_words() == set()


def test_a_second_worker_on_the_same_batch_adds_nothing(me):
    me.say("sun mass", "sun cream")
    for _ in range(2):
        recording._record(me.person, after=0, through=2)
    assert Event.objects.count() == 2


def test_a_read_does_bounded_work_and_the_next_one_goes_on(me, monkeypatch):
    monkeypatch.setattr(store, "TURN_BUDGET", 10)
    me.say("engine piano", "garden tomato", "river trout")
    assert (me.primed("river"), me.primed("river")) == ([], ["trout"])


def test_a_long_history_is_worked_in_batches_and_keeps_few_snapshots(me, small_batches):
    me.say(*["engine piano"] * 20)
    assert me.work() > 5
    assert Snapshot.objects.count() == recording.SNAPSHOTS_KEPT
    assert overview(me.person, me.companion()).counts.lines == 20


def test_a_huge_message_counts_as_a_long_one(me):
    me.say(" ".join(f"{WORDS[n % 8]}{n}x" for n in range(15_000)))
    me.work()
    assert len(Event.objects.get().terms) == MAX_TERMS


@pytest.mark.django_db(transaction=True)
def test_threads_that_read_at_once_hear_each_line_once(me):
    me.say(*["sun mass"] * 40)
    ada = me.companion()

    def strength(_):
        try:
            return look_up(me.person, ada, "sun").links[0].strength
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(strength, range(8))) == {40}


def test_a_synonym_applies_to_the_past_until_it_is_taken_back(me):
    me.say("bicycle helmet")
    synonym = me.declare("velo", "bicycle", kind="synonym")
    assert me.primed("velo") == ["helmet"]
    retract(me.person, synonym.pk)
    assert me.primed("velo") == []
    with pytest.raises(NotFound):
        retract(me.person, synonym.pk)


def test_declaring_twice_either_way_round_is_one_declaration(me):
    assert me.declare("tea", "calm") == me.declare("Calm", "teas")


@pytest.mark.parametrize(
    ("field", "attempt"),
    [
        ("term", {"term": "and"}),
        ("term", {"term": "green tea"}),
        ("other", {"other": "teas"}),
        ("other", {"other": "4111111111111111"}),
        ("kind", {"kind": "antonym"}),
        ("companion", {"to": "doc"}),
    ],
)
def test_a_bad_declaration_names_its_field_and_stores_nothing(me, field, attempt):
    with pytest.raises(Invalid) as refusal:
        me.declare(**{"term": "tea", "other": "calm"} | attempt)
    assert refusal.value.field == field and not Declaration.objects.exists()


def test_nothing_is_declared_while_the_switch_is_off(me):
    Person.objects.filter(pk=me.person.pk).update(memory_enabled=False)
    with pytest.raises(Invalid, match="Memory is off"):
        me.declare("tea", "calm")


def test_declarations_survive_a_deletion_unless_they_give_the_memory_away(me):
    for term, other in (("tea", "calm"), ("Tromsø", "home"), ("peanut", "allergy"), ("peanut", "butter")):
        me.declare(term, other)
    with me.erasing():
        forget_declared(me.person, [frozenset(stems("Tromsø")), frozenset(stems("peanut allergy")), frozenset()])
    assert me.stored_words() == {"tea", "calm", "peanut", "butter"}
    with me.erasing():
        forget_all_declared(me.person)
    assert me.stored_words() == set() and me.primed("tea") == []


def test_exported_declarations_are_restored_once_and_bad_rows_passed_over(me, society):
    me.declare("tea", "calm")
    me.declare("velo", "bicycle", kind="synonym", to="bo")
    rows, twin = export_declared(me.person), Speaker(society)
    bad = [None, {}, rows[0] | {"companion": "nobody"}, rows[0] | {"term": 7}, rows[0] | {"companion": "doc"}]
    assert [restore_declared(twin.person, [*bad, *rows]) for _ in range(2)] == [2, 0]
    assert export_declared(twin.person) == rows and twin.primed("tea") == ["calm"]
