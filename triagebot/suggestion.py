"""What the models say about one report, before the policy decides what is worth saying.

Lists are ranked best first, whatever the thresholds. A probability may be shown to people only
where the model's card says that its claim is calibrated.
"""

from msgspec import Struct


class Reason(Struct, frozen=True):
    """A short, true phrase that reads on into `reports`: "recently fixed the similar" 812, 790."""

    text: str  # may hold a reporter's words
    reports: tuple[str, ...] = ()
    plain: str | None = None  # what to say in place of a text that holds a reporter's words


class Duplicate(Struct, frozen=True):
    id: str
    probability: float  # that people will come to see the two as one bug
    reasons: tuple[Reason, ...] = ()  # strongest first; the last cites no report


class Fixer(Struct, frozen=True):
    name: str
    probability: float  # given that the report gets fixed
    reasons: tuple[Reason, ...] = ()  # strongest first; the last cites no report


class SeverityHint(Struct, frozen=True):
    """The claim that the report's present level is wrong."""

    level: str
    probability: float  # that people will move the level in this direction
    upwards: bool
    reasons: tuple[Reason, ...] = ()  # strongest first; the last cites no report


class Severity(Struct, frozen=True):
    level: str
    probabilities: dict[str, float]
    reasons: tuple[Reason, ...] = ()
    hint: SeverityHint | None = None  # None where the model agrees with the present level


class Suggestion(Struct, frozen=True):
    id: str
    duplicates: tuple[Duplicate, ...] = ()
    severity: Severity | None = None
    fixers: tuple[Fixer, ...] = ()
    model: str = ""  # the version that answered
