"""Tells what a report lacks. Where there is doubt, nothing is called missing."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary, among
from triagebot.tasks.needs_info.reading import count_telling_words, is_english, own_text

KIND = "needs_info"  # of the task's prediction

_FEWEST_WORDS = 4  # telling ones, in the summary and the description together
# More telling words than these nearly always show what was done, and what was wanted.
_FEW_WORDS = 5
_FEW_WORDS_FOR_A_CRASH = 8
_LONGEST = 2500  # characters; a longer text may hold anything, in a form that no pattern knows


class Value(StrEnum):
    """A prediction's value."""

    EMPTY = "empty"  # the report says next to nothing
    INCOMPLETE = "incomplete"  # it says more, but has a gap
    NO_GAP = "no_gap"  # nothing can be named, however likely it is that people will ask


class Gap(StrEnum):
    """Something that a bug report should have. Each value reads on from "it lacks"."""

    STEPS = "steps to reproduce"
    EXPECTED = "the expected result"
    VERSION = "a version"
    LOG = "a log of the crash"


@dataclass(frozen=True)
class Findings:
    """What a report lacks, and whether it says next to nothing."""

    gaps: tuple[Gap, ...] = ()
    is_empty: bool = False


def _any_of(alternatives: str) -> re.Pattern[str]:
    """Match, in lower-case text, a word that starts with one of these. A `~` is a space."""
    return re.compile(rf"\b(?:{'|'.join(alternatives.split())})".replace("~", " "))


_CRASH = _any_of(r"crash segfault sigsegv sigabrt segmentation~fault core~dump force.?close")
# After one of these, the expected result goes without saying.
_FAILURE = _any_of(
    r"""crash fail error \w*exception npe nre hang freez frozen stuck leak throw not\b never
    cannot \w+n.?t\b unable missing lost los[ei] slow disappear ignor stop"""
)
_COMPLAINT = _any_of(r"wrong incorrect broken weird strange odd\b unexpected bad\b messed buggy")
_EXPECTATION = _any_of(
    r"expect should instead suppos rather ought must used~to but\b correct want need than\b vs\b"
)
_ACTION = _any_of(
    r"""step repro when after while if\b once upon during before every~time click press tap select
    open run ran\b tr(?:y|ied) us(?:e|ed)\b creat call start launch instal upgrad updat build
    test go~to on~(?:save|load|exit|close|quit) (?!\w*thing|missing|crashing|working)\w{3,}ing\b"""
)
_VERSION = _any_of(
    r"""v?\d+\.[\dx] version master trunk nightly latest head\b beta alpha stable revision commit
    branch [a-z]{0,3}\d{2,} [0-9a-f]{7,40}\b [a-z]+~?\d"""
)
_ELSEWHERE = _any_of(r"attach https?:// www\. screenshot screencast video enclosed bug~#?\d")
_TRACE = _any_of(r"\w*exception stack backtrace traceback log\b logs\b 0x[0-9a-f] assert error:")
_WISH = _any_of(
    r"""rfe\b feature~request enhancement suggestion proposal wish would~be~(?:nice|great|good|use)
    (?:would|d)~(?:like|love) please~(?:add|support|provide|allow|consider) nice~to~have
    should~(?:support|allow|offer|provide|have~an?\b) ability~to support~for option~to"""
)
_CHORE = re.compile(
    r"""(?:\[[^]]*]\s*|\w+:\s+)*(?:add|allow|bump|clean|consider|create|deprecate|document|enable
    |eliminate|expose|fix|implement|improve|investigate|make|merge|migrate|move|need|port|provide
    |refactor|release|remove|rename|replace|request|support|track|update|upgrade|use|write)\b
    |.*\b(?:should|needs?\ to)\b""",
    re.VERBOSE,
)
# An identifier, a call, a statement, a path, an option or another report's key.
_CODE = re.compile(
    r"[a-z]{2}[A-Z]|\w\(.*\)|[{};]$|[A-Za-z]{2}[._/][A-Za-z]{2}| --?[a-z]|\b[A-Z]+-\d", re.MULTILINE
)
_LIST = re.compile(r"^(?:\d+[.)]|[-*#$])\s*\w", re.MULTILINE)


def examine(
    report: Report, vocabulary: Vocabulary, without_boilerplate: Callable[[str], str] | None = None
) -> Findings:
    """Find what the report lacks.

    `without_boilerplate` takes out of a description the lines that many older reports hold.
    """
    if len(report.summary) + len(report.description or "") > _LONGEST:
        return Findings()
    body = own_text(report.description)
    text = f"{report.summary}\n{body}"
    lower = text.casefold()
    # What is attached or linked may hold anything that the text lacks.
    if _ELSEWHERE.search(lower) or _is_no_bug(report, lower, vocabulary):
        return Findings()
    unique_text = text
    if without_boilerplate and report.description:
        unique_text = f"{report.summary}\n{own_text(without_boilerplate(report.description))}"
    size, has_code = count_telling_words(unique_text), _has_code(text, report)
    is_empty = size < _FEWEST_WORDS and not has_code
    if is_empty:  # then the rest is a form, whose prompts tell nothing
        lower, body = unique_text.casefold(), ""
    # A longer description may mention a crash or an error that is not what it reports.
    claim = lower if size <= _FEW_WORDS_FOR_A_CRASH else report.summary.casefold()
    crashes, fails, complains = (bool(p.search(claim)) for p in (_CRASH, _FAILURE, _COMPLAINT))
    if not (crashes or fails or complains) or not (is_empty or is_english(text)):
        return Findings(is_empty=is_empty)

    is_brief = size <= (_FEW_WORDS_FOR_A_CRASH if crashes else _FEW_WORDS) and not has_code
    has_version = not vocabulary.is_unset(report.version) or _VERSION.search(text.casefold())
    missing = {
        Gap.STEPS: is_brief and not (_ACTION.search(lower) or _LIST.search(body)),
        Gap.EXPECTED: is_brief and not (crashes or fails or _EXPECTATION.search(lower)),
        # A summary that points into the code is nearly always a developer's note on today's code.
        Gap.VERSION: not (has_version or _has_code(report.summary, report)),
        Gap.LOG: crashes and not _TRACE.search(lower),
    }
    return Findings(tuple(gap for gap in Gap if missing[gap]), is_empty)


def _has_code(text: str, report: Report) -> bool:
    """The product's name does not count, though it may be spelt like an identifier."""
    return bool(_CODE.search(text.replace(report.product, "") if report.product else text))


def _is_no_bug(report: Report, lower: str, vocabulary: Vocabulary) -> bool:
    """Tell a wish or someone's own task, which needs no steps or version."""
    if among(report.type, vocabulary.not_bugs):
        return True
    if report.reporter and report.assignee == report.reporter:
        return True
    # A new Bugzilla files everything as an enhancement, so the level alone does not decide.
    summary = report.summary.casefold()
    if among(report.severity, vocabulary.not_bugs):
        return not _CRASH.search(summary)
    return bool(_WISH.search(lower) or _CHORE.match(summary)) and not _CRASH.search(summary)
