from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.language.facts.frames import Claim, Fact, Frame
from companions.language.facts.occasions import dates_of

MONDAY = datetime(2026, 3, 2, 10, tzinfo=UTC)


def dates(text, relation="event", time="planned", language="en", said_at=MONDAY):
    fact = Fact(text, "other", Frame(claims=(Claim(relation, time=time, words=text[:3]),)))
    return dates_of(fact, text, said_at=said_at, language=language)


@pytest.mark.parametrize(
    ("text", "relation", "time", "language", "first", "last"),
    [
        ("exam on Thursday", "event", "planned", "en", "03-05", "03-05"),
        ("heard today that my exam is on 20 April", "event", "planned", "en", "04-20", "04-20"),
        ("la boda es en junio", "event", "planned", "es", "06-01", "06-30"),
        ("examen dans deux jours", "event", "planned", "fr", "03-04", "03-04"),
        ("at my aunt's until Friday", "stay", "now", "en", "03-02", "03-06"),
        ("estoy diez días en Lima", "stay", "now", "es", "03-02", "03-12"),
        ("en congé du 9 au 13 mars", "stay", "planned", "fr", "03-09", "03-13"),
    ],
)
def test_dates_are_counted_from_when_it_was_said(text, relation, time, language, first, last):
    found = dates(text, relation, time, language)
    assert (f"{found.starts_at:%m-%d}", f"{found.ends_at - timedelta(seconds=1):%m-%d}") == (first, last)


def test_tomorrow_is_the_persons_own():
    late = datetime(2026, 3, 2, 23, tzinfo=ZoneInfo("America/Lima"))
    assert dates("exam tomorrow", said_at=late).starts_at == datetime(2026, 3, 3, 5, tzinfo=UTC)


def test_an_undated_occasion_fades_and_an_ending_or_an_ambition_never_does():
    assert dates("an exam").expires_at
    assert not dates("I quit yesterday", "job", "ended").expires_at
    assert not dates("I will study law", "studies").expires_at


WORDS = "on in for until from to next last 3 31 2999 9999 weeks years May Friday tomorrow at 10:30 demain lunes".split()  # noqa: SIM905


@given(
    st.lists(st.sampled_from(WORDS), max_size=8),
    st.sampled_from(["event", "stay"]),
    st.sampled_from(["now", "planned"]),
)
def test_any_words_give_dates_in_order(words, relation, time):
    found = dates(" ".join(["trip", *words]), relation, time)
    assert found.starts_at is None or found.starts_at <= found.ends_at <= (found.expires_at or found.ends_at)
