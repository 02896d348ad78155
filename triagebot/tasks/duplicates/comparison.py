"""Facts about two reports' texts that hold on any tracker, without training.

People mark only some word-for-word copies, and a template that is new to a tracker has no labels at
all, so a model that learns from people's marks cannot tell either reliably.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from itertools import islice

from adapters.report import Report
from adapters.tracker import MAX_DESCRIPTION
from triagebot.features.text.tokens import tokens

_FEWEST_STEMS = 6  # in a text that can be a copy; "crash" and "will add details" have four
_MOST_ADDED_WORDS = 3  # in the summary of a near copy
_MOST_SLOT_WORDS = 4  # that one summary of a series has in place of another's
_FRAMES = 5
_FEWEST_FRAMES = 3

# A name, path or version stays one word, and C++ is not C#.
_WORD = re.compile(r"\w(?:[\w./\\:#+-]*\w)?[+#]*")
# What differs between two runs of one failure: times, ids, addresses and the links to logs.
_VOLATILE = re.compile(
    r"\d{4}-\d\d-\d\d(?:T(?=\d))?|\d\d?:\d\d(?::\d\d(?:[.,]\d+)?)?Z?"
    r"|\b[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}\b|(?<=attachment )\d+",
    re.IGNORECASE,
)
_ADDRESS = re.compile(r"0x[0-9a-f]+", re.IGNORECASE)
_OF_A_CODE = re.compile(r"error|code|hresult|status|fail(?:ed|s) with", re.IGNORECASE)
_LINK = re.compile(r"https?://\S+")
_OF_A_RUN = re.compile(r"\b(?:logs?|jobs?|builds?|runs?|pipelines?)\b", re.IGNORECASE)
_NEGATIONS = frozenset({"not", "no", "never", "without", "cannot", "t", "non", "only", "except"})
_NUMBER = re.compile(r"\d+")
_NAME = re.compile(r"[\d+#]|[a-z][A-Z]|\w[./\\_]\w")  # inside a word that is no plain one
_EXCEPTION = re.compile(r"\b[A-Z]\w+(?:Exception|Error)\b")
_FRAME = re.compile(
    r"^[ \t>]*(?:at (?:\(.*?\) )?(?P<dotted>[\w$<>`/:+-]*[.:][\w$<>`.:/+-]+)"  # Java, .NET, JS
    r"|File \".*\", line \d+, in (?P<python>\S+)"
    r"|#\d+ +(?:0x[0-9a-f]+ in )?(?P<gdb>[\w:~]+)"
    r"|\d+ +\S+\s+0x[0-9a-f]+ (?P<apple>[-+]\[.*?\]|[A-Za-z_][\w:~]*))",
    re.MULTILINE,
)


class Relation(Enum):
    """What the texts alone show."""

    COPY = auto()  # the same words
    NEAR_COPY = auto()  # one adds a little to the other, and changes nothing
    SIBLING = auto()  # from one template, and different in what matters
    UNKNOWN = auto()


@dataclass(frozen=True)
class Text:
    """A report's text, prepared for comparing."""

    summary: tuple[str, ...]
    lines: tuple[tuple[str, ...], ...]  # each as its words, without the volatile ones
    exception: str | None  # the first that it names
    frames: tuple[str, ...]  # the top of its first stack trace

    @property
    def body(self) -> tuple[str, ...]:
        return tuple(word.casefold() for line in self.lines for word in line)


def text_of(report: Report) -> Text:
    return _prepare(report.summary, (report.description or "")[:MAX_DESCRIPTION])


def may_be_related(summary: str, other: str) -> bool:
    """Tell from the summaries whether `relation` is worth reading the descriptions for."""
    ours, theirs = (set(_WORD.findall(text.casefold())) for text in (summary, other))
    return 2 * len(ours & theirs) >= max(len(ours), len(theirs))


def relation(ours: Text, theirs: Text) -> Relation:
    """Compare two texts. The caller must still ask `says_enough` before it trusts a copy."""
    summaries = _folded(ours.summary), _folded(theirs.summary)
    bodies = ours.body, theirs.body
    if summaries[0] == summaries[1] and bodies[0] == bodies[1]:
        return Relation.COPY
    same_fault = ours.exception == theirs.exception
    if (
        same_fault
        and _only_adds_plain_words(ours.summary, theirs.summary)
        and _only_adds_a_little(*bodies)
    ):
        return Relation.NEAR_COPY
    return Relation.SIBLING if _are_siblings(ours, theirs) else Relation.UNKNOWN


def says_enough(text: Text, stems: int) -> bool:
    """Tell whether a text with so many distinct stems, boilerplate aside, names one problem."""
    return stems >= _FEWEST_STEMS and not _is_default_title(text)


def same_stack_trace(ours: Text, theirs: Text) -> bool:
    alike = ours.frames == theirs.frames and ours.exception == theirs.exception
    return alike and len(ours.frames) >= _FEWEST_FRAMES


@lru_cache(maxsize=512)  # the reports of a burst are compared again and again
def _prepare(summary: str, description: str) -> Text:
    lines = (tuple(_WORD.findall(_steady(line))) for line in description.splitlines())
    exception = _EXCEPTION.search(f"{summary}\n{description}")
    return Text(
        summary=tuple(_WORD.findall(summary)),
        lines=tuple(filter(None, lines)),
        exception=exception[0] if exception else None,
        frames=_top_frames(description),
    )


def _steady(line: str) -> str:
    """Blank out what is volatile. An error's code and the link to a test are not."""
    if "0x" in line and not _OF_A_CODE.search(line):
        line = _ADDRESS.sub("0", line)
    if "://" in line and _OF_A_RUN.search(line):
        line = _LINK.sub(lambda link: _NUMBER.sub("0", link[0]), line)
    return _VOLATILE.sub("0", line)


def _top_frames(description: str) -> tuple[str, ...]:
    found = list(islice(_FRAME.finditer(description), 200))
    if found and found[0].lastgroup == "python":  # Python lists the innermost call last
        found.reverse()
    return tuple(frame[frame.lastgroup or 0] for frame in found[:_FRAMES])


def _folded(words: Sequence[str]) -> list[str]:
    return [word.casefold() for word in words]


def _differences(ours: Sequence[str], theirs: Sequence[str]) -> tuple[list[str], list[str], int]:
    """Align two short texts. Returns the words of each that the other lacks, and how many match."""
    matcher = SequenceMatcher(None, _folded(ours), _folded(theirs), autojunk=False)
    changes = [change for change in matcher.get_opcodes() if change[0] != "equal"]
    only_ours = [word for _, start, end, _, _ in changes for word in ours[start:end]]
    only_theirs = [word for _, _, _, start, end in changes for word in theirs[start:end]]
    return only_ours, only_theirs, len(ours) - len(only_ours)


def _only_adds_plain_words(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    only_ours, only_theirs, same = _differences(ours, theirs)
    added = [*only_ours, *only_theirs]
    small = len(added) <= min(_MOST_ADDED_WORDS, same / 2)
    plain = not any(map(_NAME.search, added)) and _NEGATIONS.isdisjoint(_folded(added))
    return small and plain and not (only_ours and only_theirs)


def _only_adds_a_little(ours: Sequence[str], theirs: Sequence[str]) -> bool:
    shorter, longer = sorted((ours, theirs), key=len)
    is_inside = f" {' '.join(shorter)} " in f" {' '.join(longer)} "
    return is_inside and len(shorter) >= max(_FEWEST_STEMS, len(longer) / 2)


def _is_default_title(text: Text) -> bool:
    return len(set(tokens(" ".join(text.summary)))) < 2


def _are_siblings(ours: Text, theirs: Text) -> bool:
    slot, other_slot, same = _differences(ours.summary, theirs.summary)
    if bool(slot) != bool(other_slot):
        return False
    slots = set(_folded([*slot, *other_slot]))
    own, others, shared = _own_words(ours, theirs, slots)
    from_template = shared >= max(len(own), len(others))
    other_exception = (
        None not in (ours.exception, theirs.exception) and ours.exception != theirs.exception
    )
    if slots:  # "Test A fails" and "Test B fails"
        in_series = max(len(slot), len(other_slot)) <= min(_MOST_SLOT_WORDS, same)
        named = any(map(_NAME.search, slot)) and any(map(_NAME.search, other_slot))
        nothing_else = not own and not others and ours.body != theirs.body
        return in_series and ((named and from_template) or nothing_else)
    if not own or not others or not from_template:
        return False
    if _is_default_title(ours):  # the rest is all that there is to go by
        stems = set(tokens(" ".join(own))), set(tokens(" ".join(others)))
        return len(stems[0] & stems[1]) < len(stems[0] | stems[1]) / 4
    slot, other_slot, _ = _differences(own[:200], others[:200])
    names = [
        [w for w in words if _NAME.search(w) and not w[0].isdigit()] for words in (slot, other_slot)
    ]
    return other_exception or (all(names) and max(len(slot), len(other_slot)) <= 2)


def _own_words(ours: Text, theirs: Text, slots: set[str]) -> tuple[list[str], list[str], int]:
    """Return the words of the lines that each has alone, and how many words the rest have.

    Lines that differ only in the `slots`, which the summaries differ in too, count as shared.
    """

    def shapes(text: Text) -> dict[tuple[str, ...], tuple[str, ...]]:
        return {tuple(w for w in _folded(line) if w not in slots): line for line in text.lines}

    mine, others = shapes(ours), shapes(theirs)
    own = [word for shape, line in mine.items() if shape not in others for word in line]
    other = [word for shape, line in others.items() if shape not in mine for word in line]
    return own, other, sum(len(shape) for shape in mine if shape in others)
