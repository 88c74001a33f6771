from itertools import combinations, count

from hypothesis import given
from hypothesis import strategies as st

from collective.consensus import Evidence, Ruling, Witness, confidence, has_consensus, rule
from tests.people import day

CASTS = [(1,), (2,), (3,), (1, 2), (2, 3)]
# A message is a cast, one of its sessions, and a minute.
messages = st.lists(st.tuples(st.sampled_from(CASTS), st.integers(0, 2), st.integers(0, 20)), max_size=10)


def heard(said):
    ids = count(1)
    return [
        [Witness(next(ids), one, f"{cast}/{session}", str(cast), number, day(session, minute)) for one in cast]
        for number, (cast, session, minute) in enumerate(said)
    ]


def flat(batches):
    return tuple(witness for batch in batches for witness in batch)


@given(messages, st.randoms(use_true_random=False))
def test_any_order_batching_and_repetition_of_passes_give_the_same_fact(said, chance):
    arrivals = heard(said)
    chance.shuffle(arrivals)
    counted, promotions = (), 0
    for arrived in range(1, len(arrivals) + 1):
        for _ in range(chance.randint(int(arrived == len(arrivals)), 2)):
            ruling = rule(Evidence(flat(arrivals[:arrived])), counted)
            counted, promotions = ruling.counted, promotions + ruling.promoted
    assert counted == rule(Evidence(flat(heard(said)))).counted
    assert promotions == bool(counted)


@given(messages)
def test_a_fact_rises_exactly_when_two_witnesses_differ_in_companion_session_and_cast(said):
    witnesses = flat(heard(said))
    expected = any(
        a.companion != b.companion and a.session != b.session and a.cast != b.cast
        for a, b in combinations(witnesses, 2)
    )
    ruling = rule(Evidence(witnesses))
    assert ruling.promoted == has_consensus(witnesses) == expected
    if ruling.promoted:
        assert len({w.companion for w in ruling.counted}) >= 2 and len({w.session for w in ruling.counted}) >= 2


@given(messages)
def test_a_second_pass_over_the_same_evidence_changes_nothing(said):
    evidence = Evidence(flat(heard(said)))
    counted = rule(evidence).counted
    assert rule(evidence, counted) == Ruling(counted=counted)


@given(messages)
def test_what_is_replaced_or_not_promotable_never_rises(said):
    witnesses = flat(heard(said))
    assert rule(Evidence(witnesses, current=False)) == rule(Evidence(witnesses, promotable=False)) == Ruling()


@given(st.integers(1, 12), st.integers(1, 500))
def test_confidence_grows_with_each_companion_and_each_session(companions, sessions):
    now = confidence(companions=companions, sessions=sessions)
    assert 0 < now < confidence(companions=companions, sessions=sessions + 1) < 1
    assert now < confidence(companions=companions + 1, sessions=sessions) < 1


def test_a_group_hearing_one_message_reinforces_once():
    first, second, group = heard([((1,), 0, 0), ((2,), 1, 0), ((2, 3), 2, 0)])
    assert rule(Evidence(flat([first, second, group])), first + second).reinforcements == 1


def test_a_fact_survives_losing_part_of_its_evidence_but_not_all():
    first, second = heard([((1,), 0, 0), ((2,), 1, 0)])
    assert rule(Evidence(tuple(first)), first + second) == Ruling(counted=tuple(first))
    assert rule(Evidence(), first + second) == Ruling("no_evidence")


def test_a_contradicted_fact_falls_and_rises_again_only_on_later_witnesses():
    old, older, new, newer = heard([((1,), 0, 0), ((2,), 0, 0), ((1,), 1, 0), ((2,), 2, 0)])
    before = frozenset(witness.id for witness in old + older)
    assert rule(Evidence(tuple(new), before), old + older) == Ruling("contradicted")
    again = rule(Evidence(tuple(new + newer), before), old + older)
    assert again == Ruling("contradicted", promoted=True, counted=tuple(new + newer))
