"""Times as trackers, spreadsheets and people spell them."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta, timezone, tzinfo
from functools import lru_cache
from unicodedata import normalize

from adapters.exports.locales import half_of_day, month_number
from adapters.exports.record import DateOrder, ExportError, Options, shown

_EPOCH = re.compile(r"(\d{9,10})(\d{3}|\.\d+)?")
_SERIAL = re.compile(r"\d{5}(\.\d+)?")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.] ?(\d\d?)[-/.] ?(\d\d?)(?!\d)")
_NUMERIC = re.compile(r"(?<![\d:])(\d\d?) ?[-/. ] ?(\d\d?) ?[-/. ] ?(\d{4}|\d\d?)(?![\d:])")
_JIRA = re.compile(r"(\d\d?)/(\d{0,2}[^\W\d]+)\.?/(\d{4}|\d\d)(?!\d)")
_NAMED = re.compile(r"(\d\d?)\.?[ -](?:de )?([^\W\d]+)\.?[ -](?:de )?(\d{4}|\d\d)(?![\d:])")
_CLOCK = re.compile(r"(\d\d?)[:.](\d\d)(?:[:.](\d\d(?:[.,]\d+)?))?")
_MONTHS = (
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
)
_ORDER_NAMES = {"dmy": "day, month, year", "mdy": "month, day, year", "ymd": "year, month, day"}
# Older Bugzillas name the zone. CST, IST and BST each stand for several, so they are not here.
_ZONES = {
    "EST": -5,
    "EDT": -4,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
    "CET": 1,
    "CEST": 2,
    "EET": 2,
    "EEST": 3,
    "JST": 9,
    "AEST": 10,
    "AEDT": 11,
}


class Times:
    """Reads the times of one file, all in the same order of day and month.

    `look_ahead` reads the file again with another Times, to find a date that shows the order.
    """

    def __init__(
        self,
        name: str,
        options: Options,
        notes: set[str],
        look_ahead: Callable[["Times"], Iterable[object]] | None = None,
    ) -> None:
        self._options, self._notes, self._look_ahead = options, notes, look_ahead
        self._name = name
        self._order = options.date_order
        self.zones_assumed = 0

    def parse(self, value: object, field: str) -> datetime:
        try:
            moment = value if isinstance(value, datetime) else self._parse(str(value))
            if not 1970 <= moment.year < 2200:
                raise ValueError("the year is out of range")
            return moment if moment.tzinfo else self._in_zone(moment)
        except (ValueError, ArithmeticError) as error:
            known = type(error) is ValueError  # dateutil's own errors repeat the whole text
            why = str(error) if known else "write it as 2024-03-27 15:12"
            raise ValueError(f"{field} {shown(value)} is not a time: {why}") from None

    def parse_any(self, value: object, field: str) -> datetime | None:
        return None if value in (None, "") or value != value else self.parse(value, field)

    def iso(self, value: object, field: str) -> str:
        return self.parse(value, field).isoformat()

    def _in_zone(self, moment: datetime) -> datetime:
        if zone := self._options.timezone:
            return moment.replace(tzinfo=timezone(zone.utcoffset(moment) or timedelta()))
        self.zones_assumed += 1
        self._notes.add("times without a zone were read as UTC: `import --timezone` sets another")
        return moment.replace(tzinfo=UTC)

    def _parse(self, text: str) -> datetime:
        if len(text) > 100:
            raise ValueError("it is too long")
        if text[4:5] == "-":
            with suppress(ValueError):
                return datetime.fromisoformat(text)
        text = " ".join(normalize("NFC", text).split())
        if found := _EPOCH.fullmatch(text):
            return datetime.fromtimestamp(float(f"{found[1]}.{(found[2] or '').lstrip('.')}"), UTC)
        if _SERIAL.fullmatch(text):
            self._notes.add("dates written as numbers were read as a spreadsheet's days since 1900")
            day_zero = datetime.combine(date(1899, 12, 30), time())
            return day_zero + timedelta(seconds=round(float(text) * 86_400))
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        text = re.sub(r"(?:GMT|UTC) ?(?=[+-]\d)", "", text)  # dateutil would flip the sign
        has_zone_option = self._options.timezone is not None
        if found := _YEAR_FIRST.search(text):
            day = date(*map(int, found.groups()))
        elif (found := _JIRA.match(text) or _NAMED.match(text)) and (month := _month(found)):
            day = _date((int(found[1]), month, int(found[3])), "dmy")
        elif found := _NUMERIC.search(text):
            day = self._numeric(found)
        else:
            return _spelt_out(text, has_zone_option)
        rest = f"{text[: found.start()]} {text[found.end() :].removeprefix('T')}".strip(" ,.")
        return datetime.combine(day, _time_of_day(rest, has_zone_option))

    def _numeric(self, found: re.Match[str]) -> date:
        first, second, _ = parts = tuple(map(int, found.groups()))
        order = self._order
        if order is None and max(first, second) > 12:
            order = "dmy" if first > 12 else "mdy"
            _date(parts, order)  # an impossible date is no evidence
            self._order = order
        elif order is None and first != second and self._look_ahead:
            order = self._order = self._order_further_on(self._look_ahead, found[0])
        if order and not self._options.date_order:
            hint = "`import --date-order` sets another"
            self._notes.add(f"dates were read as {_ORDER_NAMES[order]}: {hint}")
        try:
            return _date(parts, order or "dmy")
        except ValueError:
            raise ValueError(f"there is no such {_ORDER_NAMES[order or 'dmy']}") from None

    def _order_further_on(
        self, look_ahead: Callable[["Times"], Iterable[object]], example: str
    ) -> DateOrder:
        scout = Times(self._name, self._options, set())
        for _ in look_ahead(scout):
            if scout._order:
                return scout._order
        raise ExportError(
            f"{self._name}: {example} may have the day or the month first, and no other date "
            "shows which: use `import --date-order dmy` or `mdy`, or write dates as 2024-03-27"
        )


def _month(found: re.Match[str]) -> int | None:
    word, from_jira = found[2].lower(), found.re is _JIRA
    for number, name in enumerate(_MONTHS, 1):
        if len(word) > 2 and name.startswith(word):
            return number if from_jira else None  # dateutil reads the other English forms
    return month_number(word, from_jira=from_jira)


def _date(parts: tuple[int, ...], order: str) -> date:
    year, month, day = (parts[order.index(letter)] for letter in "ymd")
    if year < 100:
        year += 1900 if year >= 70 else 2000
    return date(year, month, day)


@lru_cache(maxsize=4096)
def _time_of_day(text: str, has_zone_option: bool) -> time:
    clock, words = _CLOCK.search(text), _CLOCK.sub("", text, count=1).strip()
    if clock and words not in ("", "AM", "PM") and (half := half_of_day(words)):
        text = f"{clock[0]} {half}"
    text = _CLOCK.sub(lambda found: f"{found[1]}:{found[2]}:{found[3] or '00'}", text, count=1)
    return _spelt_out(f"2000-01-01 {text}", has_zone_option).timetz()


def _spelt_out(text: str, has_zone_option: bool) -> datetime:
    from dateutil.parser import ParserError, parse

    def zone(name: str | None, offset: int | None) -> tzinfo | None:
        if offset is not None:
            return timezone(timedelta(seconds=offset))
        if name in _ZONES:
            return timezone(timedelta(hours=_ZONES[name]))
        if name and not has_zone_option:
            raise ValueError(f"the zone {name} is unclear: name it with `import --timezone`")
        return None

    # dateutil fills in what is missing, which shows when it is given two different fillings.
    fillings = (datetime.combine(day, time()) for day in (date(2000, 1, 1), date(2004, 3, 3)))
    one, other = (parse(text, default=filling, tzinfos=zone) for filling in fillings)
    if one != other:
        raise ParserError("incomplete")
    return one
