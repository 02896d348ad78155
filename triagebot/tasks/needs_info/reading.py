"""Finds a reporter's own words in a text, how much they say, and whether they are English."""

import re

from triagebot.features.text.tokens import is_unspaced, words

# What a form leaves on a line: a heading, a prompt or a list's number, with no answer after it.
_LABEL = re.compile(
    r"""^[\W_]*(?:h\d\.\s*)?(?:
        (?:steps|how)\ to\ reproduce(?:\ the\ \w+)?
        | (?:actual|expected|observed|current)(?:\ (?:results?|behaviou?r))?
        | description(?:\ of\ (?:the\ )?problem)? | describe\ the\ bug | summary | overview
        | additional\ (?:info|information|context) | environment | version(?:-release[^:]*)?
        | how\ reproducible | how\ often\ does\ this\ happen | what\ (?:did\ you|should)[^?:]*
        | what\ happened | build\ date\ &\ platform
    )[*_ ]*(?:[:?][*_ ]*|$)""",
    re.IGNORECASE | re.VERBOSE,
)
_NOT_THEIRS = re.compile(
    r">.*|\(In reply to .*|(?:user.agent|build id(?:entifier)?|reproducible):.*|[\d\W_]*", re.I
)
_HINT = re.compile(r"<!--.*?-->", re.DOTALL)
# Words that would fit any report.
_FILLER = frozenset(
    words(
        """a an the and or but of to in on at by for from with as is are was be am it its this that
        i me my we you there do does did doesn don isn t s not no have has will ll very so all any
        add added details detail more info information later soon follow coming come provide tbd
        todo n na none see title summary subject above says per ditto please pls help fix thanks
        thank hi hello urgent asap bug issue problem"""
    )
)
# Common words that no neighbouring language shares with English, and the other way round.
_ENGLISH = frozenset(
    words(
        """the and when with not this that it does doesn after from should cannot can are have
        fails crashes crashed be but you by wrong incorrect broken"""
    )
)
_FOREIGN = frozenset(
    words(
        """der das und nicht ist wenn ich beim ein eine les une est pas avec dans je quand que el
        los una por cuando para se uma ao che della di quando het een niet wordt nie jest och inte
        ikke yang tidak saya"""
    )
)


def own_text(description: str | None) -> str:
    """Return the description without quotations, and without the lines of an unfilled form."""
    lines = (_LABEL.sub("", line).strip() for line in _HINT.sub("", description or "").splitlines())
    return "\n".join(line for line in lines if not _NOT_THEIRS.fullmatch(line))


def count_telling_words(text: str) -> int:
    """Count the different words that tell something. Without spaces, two characters are one."""
    telling = set(words(text.casefold())) - _FILLER
    return sum((len(word) + 1) // 2 if is_unspaced(word) else 1 for word in telling)


def is_english(text: str) -> bool:
    """Tell whether the text is surely English. An English error message does not make it so."""
    found = words(text.casefold())
    english = sum(word in _ENGLISH for word in found)
    foreign = sum(word in _FOREIGN or not word.isascii() for word in found)
    return english > max(4 * foreign, len(found) / 20)
