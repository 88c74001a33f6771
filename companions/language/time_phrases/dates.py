"""Rules for the smallest phrases: one year, month, day or holiday. Each is a `piece`."""

from dataclasses import replace
from datetime import timedelta

from . import periods
from .parser import Setting, rule
from .periods import CUED, FRAGMENT, SURE, Period, fixed
from .tokens import Named, Numeral
from .units import holding, lasting, on_date
from .windows import Window


def _full_year(setting: Setting, year: int) -> int:
    """Two digits name a year up to twenty ahead, or else in the past."""
    return year if year >= 100 else setting.now.year + 20 - (setting.now.year + 20 - year) % 100


@rule("piece", "Cycle")
def _as_is(_: Setting, period: Period) -> Period:
    return period


@rule("year", "Number")
def _year(_: Setting, number: Numeral) -> int | None:
    return number.value if 1500 <= number.value < 2200 else None


@rule("year", "Number Number")
def _spoken_year(_: Setting, century: Numeral, rest: Numeral) -> int | None:
    spelled = not century.digits and not rest.digits
    return century.value * 100 + rest.value if spelled and century.value in (19, 20) and 9 < rest.value < 100 else None


@rule("year", "Shortyear")
def _short_year(setting: Setting, year: int) -> int:
    return _full_year(setting, year)


@rule("piece", "Year")
def _bare_year(setting: Setting, year: int) -> Period:
    return periods.year_numbered(setting.now, year, CUED if 1900 <= year < 2100 else FRAGMENT)


@rule("piece", "Unit of? Year")
def _named_year(setting: Setting, unit: str, year: int) -> Period | None:
    return periods.year_numbered(setting.now, year) if unit == "year" else None


@rule("piece", "Number plural", "decadeof Number")
def _decade_numbered(setting: Setting, number: Numeral) -> Period | None:
    if number.value % 10 or not (20 <= number.value < 100 or 1500 <= number.value < 2200):
        return None
    this_year = setting.now.year
    start = number.value if number.value > 99 else this_year - (this_year - number.value) % 100
    return fixed(lambda: lasting(on_date(setting.now, start, 1, 1), "decade"), "decade", CUED)


@rule("piece", "Decade")
def _decade(setting: Setting, start: str) -> Period | None:
    return _decade_numbered(setting, Numeral(int(start)))


@rule("cycle", "Month")
def _month(_: Setting, month: Named) -> Period:
    return periods.months_from(int(month.value), "month", month.certainty)


@rule("cycle", "Unit of? Month")
def _month_of(setting: Setting, unit: str, month: Named) -> Period | None:
    return _month(setting, month).sure() if unit == "month" else None


@rule("cycle", "Season")
def _season(_: Setting, month: str) -> Period:
    return periods.months_from(int(month), "season", CUED)


@rule("piece", "Ordinal Unit")
def _nth_of_year(_: Setting, number: int, unit: str) -> Period | None:
    length = {"quarter": 3, "half": 6}.get(unit)
    if not length or not 1 <= number <= 12 // length:
        return None
    return periods.months_from((number - 1) * length + 1, unit, CUED)


@rule("piece", "Letter Number", "Unit Number")
def _numbered_in_year(setting: Setting, unit: str, number: Numeral) -> Period | None:
    if unit == "week" and number.digits and 1 <= number.value <= 53:
        return replace(periods.week_numbered(number.value), certainty=CUED)
    return _nth_of_year(setting, number.value, unit) if number.digits else None


@rule("cycle", "Weekday")
def _weekday(_: Setting, weekday: Named) -> Period:
    return periods.day_of_week(int(weekday.value), weekday.certainty)


@rule("cycle", "weekend")
def _weekend(_: Setting) -> Period:
    return periods.weekend()


@rule("piece", "the weekend end")
def _the_weekend(_: Setting) -> Period:
    return periods.weekend().sure()


@rule("cycle", "Holiday")
def _holiday(_: Setting, holiday: Named) -> Period:
    kind, *rest = holiday.value.split()
    numbers = [int(number) for number in rest]
    if kind == "date":
        period = periods.day_of_year(numbers[0], numbers[1])
    elif kind == "weekday":
        period = periods.nth_weekday(numbers[1], numbers[2], periods.months_from(numbers[0], "month"))
    else:
        period = periods.from_easter(numbers[0])
    if kind == "easterweek":
        period = period.then(lambda day: holding(day.start, "week"), "week")
    return replace(period, certainty=holiday.certainty)


@rule("daynumber", "Number")
def _cardinal_day(_: Setting, number: Numeral) -> int | None:
    return number.value if 1 <= number.value <= 31 and len(number.digits) <= 2 else None


@rule("daynumber", "Ordinal")
def _ordinal_day(_: Setting, number: int) -> int | None:
    return number if 1 <= number <= 31 else None


@rule("piece", "daycue Number|Ordinal end")
def _announced_day(_: Setting, number: Numeral | int) -> Period | None:
    day, digits = (number.value, number.digits) if isinstance(number, Numeral) else (number, "")
    # "On the one" and "le premier" are seldom dates.
    return periods.day_of_month(day) if (1 if digits else 3) <= day <= 31 else None


@rule("piece", "daycue Numberedordinal end")
def _announced_ordinal(setting: Setting, day: int) -> Period | None:
    return _announced_day(setting, Numeral(day, str(day)))


@rule("piece", "on Number end")
def _on_number(setting: Setting, number: Numeral) -> Period | None:
    """Small numbers are mostly counts: "focus on 3"."""
    return _announced_day(setting, number) if number.digits and number.value > 12 else None


@rule("piece", "Ordinal end")
def _closed_day(_: Setting, day: int) -> Period | None:
    return periods.day_of_month(day, CUED) if 1 <= day <= 31 else None


@rule("piece", "daycue? Daynumber")
def _day(_: Setting, day: int) -> Period:
    return periods.day_of_month(day, FRAGMENT)


@rule("piece", "Ordinal Unit")
def _nth_day(setting: Setting, day: int, unit: str) -> Period | None:
    return _day(setting, day) if unit == "day" and 1 <= day <= 31 else None


@rule("piece", "Weekday the? Daynumber end", "Weekday the? Numberedordinal", "daycue Weekday Daynumber")
def _weekday_and_day(setting: Setting, weekday: Named, day: int) -> Period | None:
    return periods.inside(_weekday(setting, weekday), periods.day_of_month(day)) if 1 <= day <= 31 else None


@rule("piece", "which? weekday the? Daynumber of? Month")
def _weekday_day_month(_: Setting, day: int, month: Named) -> Period | None:
    return periods.day_of_year(int(month.value), day) if month.certainty else None


@rule("piece", "which? weekday Month the? Daynumber")
def _weekday_month_day(setting: Setting, month: Named, day: int) -> Period | None:
    return _weekday_day_month(setting, day, month)


@rule("piece", "on Weekday end")
def _on_weekday(setting: Setting, weekday: Named) -> Period:
    return _weekday(setting, weekday).sure()


@rule("piece", "Daynumber of Month")
def _day_of_month(_: Setting, day: int, month: Named) -> Period | None:
    return periods.day_of_year(int(month.value), day) if month.certainty is FRAGMENT else None


@rule("piece", "daycue Daynumber of Number end")
def _day_of_numbered_month(_: Setting, day: int, month: Numeral) -> Period | None:
    return periods.day_of_year(month.value, day) if month.digits and 1 <= month.value <= 12 else None


@rule("piece", "Number of? Month of? Year")
def _any_day_in_month(setting: Setting, day: Numeral, month: Named, year: int) -> Period | None:
    """So that "32 May 2023" is refused, and not taken for May."""
    return _date(setting, year, int(month.value), day.value) if len(day.digits) == 2 and day.value > 31 else None


@rule("piece", "Month Number|Ordinal Year")
def _month_then_any_day(setting: Setting, month: Named, day: Numeral | int, year: int) -> Period | None:
    return _any_day_in_month(setting, day if isinstance(day, Numeral) else Numeral(day, str(day)), month, year)


@rule("piece", "Daynumber dash Month dash Number", "Daynumber of? Month of? Number end")
def _short_date(setting: Setting, day: int, month: Named, year: Numeral) -> Period | None:
    return _date(setting, _full_year(setting, year.value), int(month.value), day) if len(year.digits) == 2 else None


@rule("piece", "Number Number Number")
def _spaced_date(setting: Setting, first: Numeral, second: Numeral, third: Numeral) -> Period | None:
    widths = [len(number.digits) for number in (first, second, third)]
    low, high, year = sorted(number.value for number in (first, second, third))
    if widths not in ([2, 2, 4], [4, 2, 2]) or not (1 <= low <= 12 and high <= 31 and 1900 <= year < 2100):
        return None
    return _numeric_date(setting, (first.digits, "/", second.digits, third.digits))


@rule("piece", "Number")
def _compact_date(setting: Setting, number: Numeral) -> Period | None:
    year, month, day = number.value // 10_000, number.value // 100 % 100, number.value % 100
    possible = 1900 <= year < 2100 and 1 <= month <= 12 and 1 <= day <= 31
    return replace(_date(setting, year, month, day), certainty=CUED) if possible else None


@rule("piece", "daycue Numeric")
def _announced_numeric(setting: Setting, parts: tuple[str, str, str, str | None]) -> Period | None:
    period = _numeric_date(setting, parts)
    return period.sure() if period and period.grain == "day" else None


def _date(setting: Setting, year: int, month: int, day: int) -> Period:
    return fixed(lambda: lasting(on_date(setting.now, year, month, day), "day"), "day")


@rule("piece", "Numeric")
def _numeric_date(setting: Setting, parts: tuple[str, str, str, str | None]) -> Period | None:
    first, mark, second, third = parts
    one, two = int(first), int(second)
    month, day = (one, two) if setting.month_first else (two, one)
    if month > 12 >= day:
        month, day = day, month
    possible = 1 <= month <= 12 and 1 <= day <= 31
    if third is None:
        year, month_number = max(one, two), min(one, two)
        if 1900 <= year < 2100 and 1 <= month_number <= 12:
            start = on_date(setting.now, year, month_number, 1)
            return fixed(lambda: lasting(start, "month"), "month", CUED if mark == "." else SURE)
        if not possible or len(first) > 2 or len(second) > 2 or (first, second) == ("24", "7"):
            return None
        # 3/4 may be a fraction, 2-1 a score and 3.12 a version; 22/4 and 03/04 hardly.
        telling = day > 12 or "0" in (first[0], second[0])
        if mark == "/":
            return periods.day_of_year(month, day, SURE if telling else CUED)
        return periods.day_of_year(month, day, CUED) if telling else None
    if len(first) == 4:
        if not (1500 <= one < 2200 and len(second) <= 2 and len(third) <= 2):
            return None
        return None if mark == "." and not 1 <= two <= 12 else _date(setting, one, two, int(third))
    if len(first) > 2 or len(second) > 2:
        return None
    if len(third) == 4 and 1000 <= int(third) < 3000:
        return _date(setting, int(third), month, day) if possible or mark != "." else None
    if len(third) == 2 and possible:
        date = _date(setting, _full_year(setting, int(third)), month, day)
        # 3.11.12 is a version.
        return date if mark != "." else replace(date, certainty=CUED) if len(first) == len(second) == 2 else None
    return None


@rule("piece", "Today")
def _today(setting: Setting, days: str) -> Period:
    return periods.days_from(setting.now, int(days))


@rule("piece", "Todate")
def _to_date(setting: Setting, unit: str) -> Period:
    return fixed(lambda: Window(holding(setting.now, unit).start, setting.now + timedelta(seconds=1)), "span")
