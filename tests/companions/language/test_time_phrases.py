from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from companions.language.time_phrases import EARLIEST, LATEST, TimePhraseError, Window, parse_query, spoken_windows
from companions.language.time_phrases.grammar import GRAMMAR
from companions.language.time_phrases.vocabulary import VOCABULARIES

NOW = datetime(2024, 3, 14, 15, tzinfo=UTC)  # a Thursday
PARIS = ZoneInfo("Europe/Paris")
LANGUAGES = ("en", "es", "fr")


def window(start, end=None):
    """From `start` up to `end`, or that one day."""
    first = datetime.fromisoformat(start).replace(tzinfo=UTC)
    return Window(first, datetime.fromisoformat(end).replace(tzinfo=UTC) if end else first + timedelta(days=1))


def read(text, language="en", now=NOW):
    return parse_query(text, now=now, language=language).window


MEANINGS = {
    "2024-03-13": "yesterday|ayer|hier|Wednesday|el miércoles pasado|mercredi dernier|on wed|late yesterday|on 13",
    "2024-03-12": "the day before yesterday|antes de ayer|avant-hier|a couple of days ago|hace 2 días|il y a 2 jours",
    "2024-03-07": "last Thursday|a week ago|jeudi de la semaine dernière|hace una semana",
    "2024-03-03": "on the 3rd|el día 3|le 3|Sunday the 3rd|the first Sunday of March",
    "2023-10-13": "Friday the 13th|Fri, Oct. 13|13/10|trece de octubre|treize octobre|2023-10-13T08:15:00Z|13-Oct-23",
    "2023-08-26": "August twenty-sixth|veintiséis de agosto|le vingt-six août|Aug/26/2023|26 de ago|el 26 del 8",
    "1987-06-05": "June 5 nineteen eighty-seven|5 juin mille neuf cent quatre-vingt-sept|19870605|5 de junio, 87",
    "2024-02-29": "Feb 29|the last day of February|le dernier jeudi du mois dernier",
    "2023-12-25": "last Christmas|en Navidad|à Noël",
    "2022-04-17": "Easter 2022|Pâques 2022|domingo de Pascua de 2022",
    "2021-11-25": "Thanksgiving 2021",
    "2023-01-11": "1 year, 2 months and 3 days ago|hace un año, dos meses y tres días",
    "2023-03-14": "a year ago today|hace exactamente un año|il y a un an jour pour jour",
    "2023-07-14": "the Friday before 16 July 2023|two days after July 12|la veille du 15 juillet",
    "2024-03-04 2024-03-11": "last week|la semana pasada|la semaine passée|week 10 of 2024|the week of March 6",
    "2024-03-09 2024-03-11": "last weekend|this weekend|el fin de semana pasado|ce week-end|over the weekend",
    "2024-03-02 2024-03-04": "two weekends ago|the weekend before last|le premier week-end de mars",
    "2023-08-05 2023-08-07": "the first weekend of August|el primer fin de semana de agosto",
    "2023-06-02 2023-06-09": "the week before 9 June 2023|la semana anterior al 9 de junio",
    "2023-05-01 2023-06-01": "in May|last May|may|05/2023|en mayo|au mois de mai|May of last year",
    "2023-07-01 2023-07-16": "early July 2023|a principios de julio|début juillet|la primera quincena de julio",
    "2023-06-01 2023-09-01": "last summer|el verano pasado|l'été dernier|summer of 2023|June to August|cet été",
    "2023-07-01 2023-09-01": "July and August 2023|entre julio y agosto|de juillet à août",
    "2020-07-01 2020-10-01": "Q3 2020|el tercer trimestre de 2020|le 3e trimestre 2020",
    "2022-07-01 2023-01-01": "the second half of 2022|el segundo semestre de 2022",
    "2022-01-01 2023-01-01": "in 2022|2022|two years ago|el año antepasado|l'année 2022",
    "1990-01-01 2000-01-01": "in the 90s|the 1990s|en los años noventa|dans les années 90",
    "2023-05-06 2023-05-15": "May 6-14|May 6 - May 14|from 6 to 14 May|del 6 al 14 de mayo|entre le 6 et le 14 mai",
    "2022-12-28 2023-01-04": "Dec 28 - Jan 3, 2023|28/12/2022-2023/01/03|du 28 décembre 2022 au 3 janvier",
    "2024-03-04 2024-03-07": "from Monday to Wednesday last week|la semana pasada de lunes a miércoles",
    "2024-01-14T15 2024-03-14T15": "in the past two months|los últimos dos meses|ces 2 derniers mois|depuis deux mois",
    "2024-03-07T15 2024-03-14T15": "in the last week|over the past week|the past few days|estos últimos días",
    "2024-03-11 2024-03-14T15": "since Monday|desde el lunes|depuis lundi|from Monday onwards",
    "1000-01-01 2020-01-01": "before 2020|antes de 2020|avant 2020|until 2019",
    "2024-03-14T05 2024-03-14T12": "this morning|esta mañana|ce matin|hoy por la mañana",
    "2024-03-13T12 2024-03-13T18": "yesterday afternoon|hier après-midi",
    "2024-03-13T18 2024-03-14T06": "last night|anoche|la nuit dernière|cette nuit",
    "2024-03-13T15:30 2024-03-13T16:30": "yesterday at 3:30pm|ayer a las tres y media de la tarde|hier à 15h30",
    "2024-03-13T15 2024-03-13T17": "yesterday between 3 and 5 pm|hier de 15h à 17h",
    "2024-03-14T02 2024-03-14T03": "last night at 2|anoche a las 2|at 2am",
    "2024-03-14T11:30 2024-03-14T12:30": "3 hours ago|hace tres horas",
}


@pytest.mark.parametrize(("bounds", "phrases"), MEANINGS.items(), ids=list(MEANINGS))
def test_a_phrase_means_the_same_whatever_the_persons_language(bounds, phrases):
    cases = [(phrase, language) for phrase in phrases.split("|") for language in LANGUAGES]
    assert {case: read(*case) for case in cases} == dict.fromkeys(cases, window(*bounds.split()))


ORDINARY = """this may work|may I come in|the march route|sun cream|we sat down|Cyberpunk 2077|a 2000 word essay
|a dim light|I came in second|my last day at work|I ran it in two hours|Avril Lavigne|set 3 alarms|John 3:16|1/2 cup
|version 1.2.3|works on 3.11|192.168.1.1|555-12-2020|open 24/7|good morning|Christmas presents|every Monday
|a budget of 2000|$2019|my friend August|3 days off|el coche de Julio|el mar|casa de verano|por la mañana|es tarde
|ganamos 2-1|la mer|ce jeu|il a été élu|cadeau de Noël|l'après-midi|il y a 3 personnes|sept nains|"""


@pytest.mark.parametrize("language", LANGUAGES)
def test_ordinary_words_are_not_dates(language):
    texts = [text.strip() for text in ORDINARY.split("|")]
    assert [text for text in texts if read(text, language)] == []
    assert [text for text in texts if spoken_windows(text, said_at=NOW, language=language)] == []


@pytest.mark.parametrize(
    ("text", "phrase", "words"),
    [
        ("What did she paint in early July 2023?", "in early July 2023", "What did she paint?"),
        ("yesterday's meeting", "yesterday's", "meeting"),
        ("la fuite, l’été dernier, au garage", "l’été dernier", "la fuite au garage"),
        ("what I said yesterday about dinner", "yesterday", "what I said about dinner"),
        ("¿ayer?", "ayer", ""),
        ("cafe\u0301 en fe\u0301vrier 東京", "en fe\u0301vrier", "cafe\u0301 東京"),
        (" no time here ", "", "no time here"),
    ],
)
def test_the_words_are_the_query_without_its_phrase(text, phrase, words):
    query = parse_query(text, now=NOW, language="en")
    assert (query.phrase, query.words) == (phrase, words)


def test_numeric_dates_follow_the_persons_language_unless_only_one_order_is_possible():
    assert read("03/04/2021", "en") == window("2021-03-04")
    assert read("03/04/2021", "es") == read("03/04/2021", "fr") == read("03/04/2021", "en-GB") == window("2021-04-03")
    assert read("25/04/2021", "en") == read("04/25/2021", "fr") == window("2021-04-25")


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("February 30", "impossible_date"),
        ("29 février 2023", "impossible_date"),
        ("32 de mayo de 2023", "impossible_date"),
        ("2023-13-45", "impossible_date"),
        ("the fifth Monday of February 2023", "impossible_date"),
        ("5000 years ago", "out_of_range"),
        ("hace un millón de años", "out_of_range"),
        pytest.param("the last " + "9" * 5000 + " days", "out_of_range", id="endless digits"),
    ],
)
def test_a_time_that_cannot_be_gets_a_message_and_is_skipped_in_a_line(text, code):
    with pytest.raises(TimePhraseError) as raised:
        read(text)
    assert raised.value.code == code
    assert str(raised.value) == raised.value.message
    assert spoken_windows(f"{text}; yesterday", said_at=NOW, language="en") == [window("2024-03-13")]


def test_days_follow_the_wall_clock_and_hours_really_elapse():
    assert read("hier", now=datetime(2024, 4, 1, 9, tzinfo=PARIS)) == window("2024-03-30T23", "2024-03-31T22")
    assert read("hier", now=datetime(2024, 10, 28, 9, tzinfo=PARIS)) == window("2024-10-26T22", "2024-10-27T23")
    second_half_past_two = datetime(2024, 10, 27, 2, 30, fold=1, tzinfo=PARIS)
    assert read("the past hour", now=second_half_past_two) == window("2024-10-27T00:30", "2024-10-27T01:30")


def test_an_hour_or_a_midnight_that_the_clocks_skipped_still_gives_a_window():
    assert read("today at 2am", now=datetime(2024, 3, 31, 9, tzinfo=PARIS)) == window("2024-03-31T01", "2024-03-31T02")
    santiago = datetime(2023, 9, 3, 12, tzinfo=ZoneInfo("America/Santiago"))
    assert read("hoy", now=santiago) == window("2023-09-03T04", "2023-09-04T03")


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("We moved last week and I start next Friday.", ["2024-03-04 2024-03-11", "2024-03-22"]),
        ("I saw her on Saturday. I'll call her on Saturday.", ["2024-03-09", "2024-03-16"]),
        ("Voy a Lima en junio", ["2024-06-01 2024-07-01"]),
        ("I'm hiking this weekend", ["2024-03-16 2024-03-18"]),
        ("On a déménagé il y a deux mois", ["2024-01-01 2024-02-01"]),
        ("I quit two years ago", ["2022-01-01 2023-01-01"]),
        ("I've had him since 2019", ["2019-01-01 2020-01-01"]),
        ("I'll be back in three days", ["2024-03-17"]),
        ("Today, yes, today!", ["2024-03-14"]),
    ],
)
def test_a_line_speaks_of_times_relative_to_when_it_was_said(line, expected):
    assert spoken_windows(line, said_at=NOW, language="en") == [window(*bounds.split()) for bounds in expected]


def test_a_huge_line_gives_a_few_windows_and_its_end_is_read():
    assert len(spoken_windows("".join(f"in {1950 + n % 70}; " for n in range(9000)), said_at=NOW, language="en")) == 4
    assert spoken_windows("tulips " * 20_000 + "yesterday", said_at=NOW, language="en") == [window("2024-03-13")]


@pytest.mark.parametrize("piece", ["the first day of ", "1 ", "one day and ", "twenty ", "early ", "day before "])
def test_endless_nesting_does_not_overflow_the_stack(piece):
    assert read("last Thursday; " + piece * 1500) is not None


def test_every_symbol_of_the_grammar_is_defined_and_every_word_is_used():
    tags = {entry.tag for words in VOCABULARIES.values() for group in words.entries.values() for entry in group}
    used = {
        symbol for rules in GRAMMAR.rules.values() for steps, _ in rules for step in steps for symbol in step.symbols
    }
    from_digits = {"numeric", "digital", "decimal", "shortyear", "numberedordinal", "dash", "end"}
    context = {
        "cue",
        "softcue",
        "yearcue",
        "stop",
        "measure",
        "every",
        "future",
        "idiom",
        "verb",
        "suffix",
        "possessive",
    }
    assert used - tags - from_digits == set(GRAMMAR.rules) - {"phrase", "searchphrase"}
    assert tags - used == context


ZONES = st.sampled_from(["UTC", "Europe/Paris", "America/Santiago", "Australia/Lord_Howe", "Pacific/Apia"]).map(
    ZoneInfo
)
MONTH_NAMES = {
    "en": "January February March April May June July August September October November December",
    "es": "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "fr": "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
}
DAYS = st.dates(date(2012, 1, 1), date(2060, 1, 1))


@given(DAYS, st.sampled_from(LANGUAGES), ZONES)
def test_any_full_date_is_that_day_in_the_persons_zone(day, language, zone):
    month = MONTH_NAMES[language].split()[day.month - 1]
    spellings = {
        "en": (f"{month} {day.day}, {day.year}", f"{day:%m/%d/%Y}"),
        "es": (f"{day.day} de {month} de {day.year}", f"{day:%d-%m-%Y}"),
        "fr": (f"le {day.day} {month} {day.year}", f"{day:%d.%m.%Y}"),
    }
    for text in (*spellings[language], day.isoformat()):
        found = read(text, language, NOW.astimezone(zone))
        last_moment = found.end - timedelta(seconds=1)
        assert found.start.astimezone(zone).date() == last_moment.astimezone(zone).date() == day
        assert found.end.astimezone(zone).date() > day


@given(DAYS, ZONES, st.sampled_from(["Tuesday", "en mayo", "le 31", "Feb 29", "in winter", "at 9pm", "du 3 au 9 mai"]))
def test_an_ambiguous_phrase_has_already_begun(day, zone, text):
    now = datetime(day.year, day.month, day.day, 12, tzinfo=zone)
    assert read(text, now=now).start <= now


def soup(language):
    entries = VOCABULARIES[language].entries.values()
    by_tag = {}
    for entry in (entry for group in entries for entry in group):
        by_tag.setdefault(entry.tag, []).append(" ".join(entry.words))
    words = st.sampled_from(sorted(by_tag)).flatmap(lambda tag: st.sampled_from(by_tag[tag]))
    digits = st.sampled_from(["0", "1", "31", "2023", "9999999999", "1.5", "3/4", "10:30", "2nd", "-", "²", "٣"])
    return st.lists(words | digits, max_size=8).map(" ".join)


@settings(max_examples=500)
@given(st.one_of(*map(soup, LANGUAGES), st.text()), st.datetimes(timezones=ZONES), st.sampled_from([*LANGUAGES, ""]))
def test_any_text_at_any_time_gives_a_sound_window_or_a_clear_error(text, now, language):
    windows = spoken_windows(text, said_at=now, language=language)
    try:
        windows.append(read(text, language, now))
    except TimePhraseError as error:
        assert error.code in ("impossible_date", "out_of_range")
    assert all(EARLIEST <= found.start < found.end <= LATEST for found in windows if found)
