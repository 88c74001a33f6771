from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.associations import snapshots
from companions.associations.graph import Graph, Rules
from companions.associations.hearing import heard_in
from companions.associations.network import Declared, Network, confidence_of
from companions.associations.priming import prime_line, prime_term
from companions.language.terms import stems

QUICK = Rules(consolidate_every=2, grace=4, trace_half_life=20)
CRAMPED = Rules(consolidate_every=2, grace=2, max_links=8, max_traces=6, bridge_degree=4)
WORKSHOP = ["engine cylinder", "piano melody", "garden tomato", "engine piano", "melody garden"]
TERMS = "abcdefghijkl"
histories = st.lists(st.lists(st.sampled_from(TERMS), min_size=1, max_size=3).map(" ".join), max_size=40)


def hear(graph, lines):
    for line in lines:
        graph.hear([(word, word) for word in line.split()])
    return graph


def learnt(lines, rules=None):
    return hear(Graph(rules or Rules()), lines)


def confidence(graph, one, other, declared=()):
    network = Network(graph, declared)
    return confidence_of(network.path(network.canonical(one), network.canonical(other)))


def primed(graph, term, limit=10):
    return [item.stem for item in prime_term(Network(graph), term, limit=limit)]


def silence(count):
    return ["hum"] * count


def relation(one, other, synonym=False):
    return Declared(one, one, other, other, synonym)


def lines_until_dormant(graph):
    start = graph.clock
    while confidence(graph, "sun", "mass"):
        hear(graph, silence(1))
    return graph.clock - start


def test_terms_co_occur_within_four_content_words():
    graph = learnt(["a b c d e f"])
    assert (confidence(graph, "a", "e"), confidence(graph, "a", "f")) == (1, 0)


def test_a_term_belongs_to_many_contexts_and_connects_none_of_them():
    graph = learnt(["sun mass", "mass bread"])
    assert [confidence(graph, *ends) for ends in (("sun", "mass"), ("mass", "bread"), ("sun", "bread"))] == [1, 1, 0]


def test_each_bridge_halves_the_confidence_and_the_third_is_not_crossed():
    graph = learnt([*WORKSHOP, "river trout", "tomato river"])
    assert [confidence(graph, "cylinder", end) for end in ("engine", "melody", "tomato", "trout")] == [1, 0.5, 0.25, 0]


def test_an_inference_shows_its_path():
    path = Network(learnt(WORKSHOP)).path("cylinder", "melody")
    assert path == (("engine", False), ("piano", True), ("melody", False))


def test_repeating_a_context_makes_no_bridge():
    assert confidence(learnt(["sun mass", "mass bread", "sun mass", "mass bread"]), "sun", "bread") == 0


def test_no_inference_crosses_the_bridge_of_a_hub():
    graph = learnt([*WORKSHOP, *(f"engine part{n}" for n in range(Rules().bridge_degree))])
    assert (confidence(graph, "engine", "piano"), confidence(graph, "cylinder", "melody")) == (1, 0)


def test_an_unknown_term_gets_an_empty_answer():
    graph = learnt(WORKSHOP)
    assert (primed(graph, "zeppelin"), confidence(graph, "zeppelin", "zeppelin")) == ([], 0)


def test_each_repetition_buys_a_longer_grace():
    lasted = [lines_until_dormant(learnt(["sun mass"] * times, QUICK)) for times in (1, 2, 3, 4)]
    assert lasted == sorted(set(lasted))


def test_saying_a_pair_twice_in_one_line_is_no_repetition():
    assert learnt(["sun mass sun mass"]).links["sun"]["mass"].repetitions == 1


def test_a_dormant_trace_is_listed_but_neither_primed_nor_crossed():
    graph = learnt([*WORKSHOP[:4], *["engine cylinder", "piano melody"] * 6], QUICK)
    assert [item.stem for item in Network(graph).dormant("engine")] == ["piano"]
    assert (primed(graph, "engine"), confidence(graph, "cylinder", "melody")) == (["cylinder"], 0)


def test_hearing_the_terms_apart_wakes_no_trace():
    graph = learnt(["sun mass", *silence(20), "sun", "mass"], QUICK)
    assert confidence(graph, "sun", "mass") == 0


def test_a_pair_observed_again_has_a_head_start_that_shrinks_with_the_gap():
    def strength(gap, rules=QUICK):
        graph = learnt(["sun mass", "sun mass", *silence(gap), "sun mass"], rules)
        assert graph.links["sun"]["mass"].lapses == 1 and not graph.traces
        return graph.links["sun"]["mass"].strength

    assert 3 > strength(20) > strength(60) > strength(20, replace(QUICK, rehydrate=False)) == 1


def test_a_context_that_wakes_is_still_no_bridge():
    assert not learnt(["sun mass", *silence(20), "sun mass"], QUICK).links["sun"]["mass"].bridge


def test_priming_puts_the_strongest_observed_first_and_keeps_the_budget():
    graph = learnt([*WORKSHOP, "engine oil", "engine oil"])
    assert primed(graph, "engine") == ["oil", "piano", "cylinder", "melody", "garden", "tomato"]
    assert primed(graph, "engine", 2) == ["oil", "piano"]


def test_priming_brings_back_a_repeated_topic_after_a_long_quiet():
    graph = learnt(["violin recital"] * 3 + ["violin rosin"] + silence(4 * Rules().grace))
    assert primed(graph, "violin") == ["recital"]


def test_a_line_primes_what_it_does_not_say_and_marks_the_inferred():
    found = prime_line(Network(learnt(WORKSHOP)), ["cylinder", "engine", "zeppelin"], limit=3)
    assert [(item.stem, item.confidence, item.inferred) for item in found] == [
        ("piano", 1, False),
        ("melody", 0.5, True),
        ("garden", 0.25, True),
    ]


@pytest.mark.parametrize(
    ("lines", "subject", "partners"),
    [
        (["I really think that Biscuit likes the vet", "I think Biscuit hates kibble"], "biscuit", {"vet", "kibble"}),
        (
            ["bueno creo que Nora quiere un loro", "creo que Nora dice cosas del violín"],
            "nora",
            {"loro", "violín"},
        ),
        (
            ["bon je crois que Zoé veut un hamster", "je crois que Zoé pense au judo"],
            "zoé",
            {"hamster", "judo"},
        ),
    ],
)
def test_small_talk_is_observed_but_neither_primed_nor_a_subject(lines, subject, partners):
    graph = Graph()
    for line in [*lines, *["think creo crois"] * 9]:
        graph.hear(heard_in(line))
    network, [cue], [filler] = Network(graph), stems(subject), set(stems(lines[0])) & set(stems("think creo crois"))
    assert confidence(graph, cue, filler) == 1
    assert {network.word(item.stem) for item in prime_term(network, cue, limit=10)} == partners
    assert {network.word(item.stem) for item in prime_line(network, [cue, filler], limit=10)} == partners
    assert {network.word(stem) for stem in network.subjects()} == {subject, *partners}


def test_small_talk_is_named_when_it_is_all_there_is_or_part_of_a_set_phrase_or_declared():
    assert primed(learnt(["violin think"]), "violin") == ["think"]
    assert primed(learnt([*["budget meet"] * 3, "budget think audit"]), "budget") == ["meet", "audit"]
    declared = Network(learnt(["violin think rosin"]), [relation("violin", "think")])
    assert declared.strongest("violin") == ["think", "rosin"]


def test_a_line_of_small_talk_primes_nothing():
    assert prime_line(Network(learnt(["think violin", "know piano"])), ["think", "know"], limit=5) == []


def test_nothing_is_primed_by_way_of_small_talk():
    graph = learnt(["engine cylinder", "think melody", "engine think"])
    assert (primed(graph, "cylinder"), confidence(graph, "cylinder", "melody")) == (["engine"], 0.5)


@given(histories, st.sets(st.sampled_from(TERMS), max_size=3), st.integers(1, 4))
def test_a_word_that_is_left_out_is_on_no_path_and_takes_no_room(lines, without, limit):
    network = Network(learnt(lines))
    for cue in network.graph.nodes:
        whole = prime_term(network, cue, limit=100)
        allowed = [item for item in whole if without.isdisjoint(step.stem for step in item.path)]
        assert prime_term(network, cue, limit=limit, without=without) == allowed[:limit]
        for item in prime_line(network, [cue], limit=limit, without=without):
            assert without.isdisjoint(step.stem for step in item.path)


def test_the_whole_state_stays_bounded_as_new_words_keep_coming():
    graph = learnt([f"a{n} b{n} c{n}" for n in range(1600)], replace(CRAMPED, grace=5))
    assert graph.link_count <= 8 and graph.trace_count <= 6 and len(graph.nodes) <= 2 * (8 + 6)


def test_a_declared_relation_never_fades():
    assert confidence(learnt(silence(50), QUICK), "tea", "calm", [relation("tea", "calm")]) == 1


def test_a_declared_relation_bridges_known_terms_only():
    assert confidence(learnt(WORKSHOP[:2]), "cylinder", "melody", [relation("engine", "piano")]) == 0.5
    assert confidence(Graph(), "a", "c", [relation("a", "b"), relation("b", "c")]) == 0


@pytest.mark.parametrize(
    "names", [[("car", "auto")], [("auto", "car"), ("car", "auto")], [("car", "x"), ("x", "auto")]]
)
def test_synonyms_share_their_associations(names):
    graph, declared = learnt(["car wheel", "auto garage"]), [relation(*ends, synonym=True) for ends in names]
    asked = (("car", "garage"), ("wheel", "auto"), ("car", "auto"), ("wheel", "garage"))
    assert [confidence(graph, *ends, declared) for ends in asked] == [1, 1, 1, 0]


@given(histories, st.sampled_from([QUICK, CRAMPED]))
def test_replay_from_any_snapshot_gives_exactly_the_live_state(lines, rules):
    live, taken = Graph(rules), []
    for line in lines:
        taken.append(snapshots.encode(live))
        hear(live, [line])
    for position, snapshot in enumerate(taken):
        replayed = hear(snapshots.decode(snapshot, rules), lines[position:])
        assert replayed == live
    if taken:
        for term in TERMS:
            assert prime_term(Network(replayed), term, limit=20) == prime_term(Network(live), term, limit=20)


def by_every_path(graph, here, goal, seen, bridges=0, stepped=False):
    """The rule spelled out by brute force: the best confidence over every path that repeats no term."""
    if here == goal:
        return 0.5**bridges
    onward = [
        by_every_path(graph, other, goal, seen | {other}, bridges + link.bridge, not link.bridge)
        for other, link in graph.links.get(here, {}).items()
        if other not in seen and (bridges < 2 if link.bridge else not stepped)
    ]
    return max(onward, default=0)


@given(histories.map(lambda lines: lines[:14]))
def test_confidence_is_symmetric_and_never_more_than_the_best_path_allows(lines):
    graph = learnt(lines)
    for one, other in combinations(graph.nodes, 2):
        together = any({one, other} <= set(line.split()) for line in lines)
        allowed = 1 if together else by_every_path(graph, one, other, {one})
        found = confidence(graph, one, other)
        assert found == confidence(graph, other, one)
        assert found == allowed or (found, allowed) == (0, 0.25)


def test_a_path_found_only_from_the_far_end_is_given_from_the_near_one():
    path = Network(learnt(["a c d", "b", "b c d", "c e"])).path("a", "e")
    assert path == (("d", False), ("b", True), ("c", True), ("e", False))
