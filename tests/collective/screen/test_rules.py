import re
from datetime import date, timedelta

from django.http import QueryDict
from hypothesis import assume, given
from hypothesis import strategies as st

from collective.screen.charts import MARKS_A_LANE, bar_chart, timeline
from collective.screen.state import State, read_state
from collective.screen.trace import inert
from collective.search_keys import id_holds, keys_for
from companions.language.characters import fold
from tests.people import day

storable = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\x00"), min_size=1, max_size=40)


@given(storable, st.data())
def test_every_part_of_an_id_asks_only_for_keys_that_the_id_has(user_id, data):
    start = data.draw(st.integers(0, len(user_id) - 1))
    part = user_id[start : data.draw(st.integers(start + 1, len(user_id)))]
    assume(fold(part))
    assert set() < set(dict(id_holds(part).children)["keys__has_keys"]) <= keys_for(user_id, []).keys()


@given(st.text('=+-@,;\t\r\n "a'))
def test_no_cell_starts_a_formula_however_the_line_is_split(text):
    assert inert(text).replace("'", "") == text
    assert not any(cell.lstrip(' "').startswith(tuple("=+-@")) for cell in re.split("[,;\t\r\n]", inert(text)))


def test_an_ordinary_id_is_written_as_it_is():
    assert inert("ana-maria+1@example.org") == "ana-maria+1@example.org"


@given(storable)
def test_the_state_survives_its_url(user):
    state = State(user=user, failing=True, sort="facts", version=2, since=date(2026, 3, 1), event="promoted")
    assert read_state(QueryDict(state.url().partition("?")[2])) == (state, [])


def test_choosing_someone_else_keeps_the_search_and_drops_positions():
    state = State(q="le", people_after="x", user="a", version=2, trace_after="y", event="promoted")
    assert state.changed(user="b") == State(q="le", people_after="x", user="b", event="promoted")


@given(st.lists(st.dictionaries(st.sampled_from("abc"), st.integers(0, 10**6)), min_size=1, max_size=30))
def test_bars_stay_inside_the_chart_and_show_every_event(counts):
    chart = bar_chart({date(2026, 1, 1) + timedelta(days=n): one for n, one in enumerate(counts)}, "abc")
    for bar, one in zip(chart.bars, counts, strict=True):
        assert {part.event: part.count for part in bar.slices} == {event: n for event, n in one.items() if n}
        assert all(part.height > 0.9 and 0 <= part.y <= 100.02 - part.height for part in bar.slices)
        assert bar.x + chart.width <= 100 and sum(one.values()) <= chart.ceiling


def test_a_timeline_stays_small_however_often_a_fact_was_heard():
    [lane] = timeline([(1, day(n)) for n in range(1000)], day(0), day(999))
    assert (lane.sessions, len(lane.marks)) == (1000, MARKS_A_LANE)
    assert timeline([(1, day(0))], day(0), day(0))[0].marks[0].x == 50
