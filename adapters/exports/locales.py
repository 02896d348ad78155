"""The names of months and of the halves of the day in other languages, from Babel."""

from collections import defaultdict
from functools import cache, lru_cache

from adapters.exports.names import plain

_JIRA_LANGUAGES = (
    *("en", "cs", "da", "de", "es", "et", "fi", "fr", "hu", "is", "it", "ja", "ko", "nb", "nl"),
    *("pl", "pt", "ro", "ru", "sk", "sv", "tr", "uk", "zh"),
)


@lru_cache(maxsize=256)
def month_number(word: str, *, from_jira: bool) -> int | None:
    """Return the month that the word names or abbreviates. A ValueError says that it is unclear.

    Jira's own languages come first for its dates: "lip" is July in Polish, and June in Croatian.
    """
    word = plain(word)
    for everywhere in (False, True) if from_jira else (True,):
        names = _months(everywhere)
        found = names.get(word) or {
            month
            for name in names
            if len(word) > 2 and name.startswith(word)
            for month in names[name]
        }
        if len(found) > 1:
            raise ValueError("that can name more than one month: write it as 2024-03-27 15:12")
        if found:
            return min(found)
    return None


def half_of_day(words: str) -> str | None:
    """Return "am" or "pm" if the words mean that."""
    found = _halves().get(plain(words), set())
    return min(found) if len(found) == 1 else None


@cache
def _months(everywhere: bool) -> dict[str, set[int]]:
    from babel import Locale, localedata

    languages = [code for code in localedata.locale_identifiers() if len(code) == 2]
    months: dict[str, set[int]] = defaultdict(set, mrz={3})  # older Java's German March
    for locale in map(Locale, languages if everywhere else _JIRA_LANGUAGES):
        for context in ("format", "stand-alone"):
            for width in ("abbreviated", "wide"):
                for number, name in locale.months[context][width].items():
                    months[plain(name)].add(number)
    return dict(months)


@cache
def _halves() -> dict[str, set[str]]:
    from babel import Locale

    halves: dict[str, set[str]] = defaultdict(set)
    for locale in map(Locale, _JIRA_LANGUAGES):
        for width in ("abbreviated", "wide"):
            for half, name in locale.day_periods["format"][width].items():
                if half in ("am", "pm"):
                    halves[plain(name)].add(half)
    return dict(halves)
