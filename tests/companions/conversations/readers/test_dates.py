from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from companions.conversations.readers.dates import Clock
from companions.conversations.readers.items import Options
from companions.conversations.readers.problems import Unreadable
from tests.export_samples import NOW, read

PARIS = Clock(Options(now=NOW, zone=ZoneInfo("Europe/Paris")))


@pytest.mark.parametrize(
    "written",
    [
        "2025-03-14T17:05:00Z",
        "2025-03-14t17:05:00.000z",
        "2025-03-14 22:35:00+05:30",
        "2025-03-14 12:05:00 -0500",
        "2025-03-14 17:05:00 UTC",
        "2025-03-14 18:05",
        "2025/03/14T18:05:00",
        "14/03/2025 18:05",
        "3/14/25, 6:05\u202fPM",
        "14.03.2025 18:05",
        "14-03-2025 18:05",
        "March 14, 2025 6:05pm",
        "Friday, March 14th, 2025 at 6:05 p.m.",
        "Fri, 14 Mar 2025 17:05:00 GMT",
        "Fri Mar 14 2025 18:05:00 GMT+0100 (Central European Time)",
        "14 de marzo de 2025, 18:05",
        "vendredi 14 mars 2025 à 18h05",
        "2025-3-14@18h05m00s",
        "2025-03-14 @18h 05m 00s 0ms",
        1741971900,
        "1741971900.0",
        1741971900000,
        "45730,7534722222",
        "20250314180500",
    ],
)
def test_spellings_of_one_moment_agree(written):
    assert PARIS.read(written, 1) == datetime(2025, 3, 14, 17, 5, tzinfo=UTC)


@pytest.mark.parametrize("written", [None, "", True, 0, -5, 1e300, "soon", "31/31/2025", "2025-03-14 18:05 PST", []])
def test_what_is_no_date_gives_none(written):
    assert PARIS.read(written, 1) is None


@given(st.text("0123456789-/:.+ TZhmspa@", max_size=30) | st.floats())
def test_any_value_is_a_moment_or_none(written):
    moment = Clock(Options(now=NOW, date_order="day-first")).read(written, 1)
    assert moment is None or moment.tzinfo is UTC


def test_an_ambiguous_date_is_settled_by_a_later_one_or_an_option_and_never_guessed():
    table = "role,text,date\nuser,a,01/02/2024\n"
    assert read(table + "user,b,02/25/2024\n").lines[0].at.month == 1
    assert read(table + "user,b,25/02/2024\n").lines[0].at.month == 2
    assert read(table, date_order="day-first").lines[0].at.month == 2
    for spelling in ("01/02/2024", "1-2-24", "01 02 2024", "1/2-2024", "tue 1/2/24 9:05pm"):
        with pytest.raises(Unreadable, match=f"{spelling}.*line 2.*date_order"):
            read(table.replace("01/02/2024", spelling))
