"""Chooses what is worth saying and doing. Pure: it needs no tracker, ledger or network."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from adapters.report import Report
from adapters.tracker import Defaults, Edit, Tracker
from triagebot.card import Claim, ModelCard
from triagebot.config import Config
from triagebot.storage.ledger.decisions import Shown
from triagebot.suggestion import Reason, Suggestion
from triagebot.triage.comment import percent
from triagebot.triage.roster import Roster
from triagebot.triage.rules import already_knows, among, set_by_others

Lookup = Callable[[str], Report | None]  # None for a report that may not be cited

_UNCALIBRATED_SIMILAR = 0.25
_RUNNER_UP = 0.02
_LIKELY = 0.5  # whatever the precision, a lesser claim is not called likely, or acted on
_WORTH_NAMING = 0.05
_UNTOLD = Defaults()
_OFF = "switched off in the config"


@dataclass(frozen=True)
class Why:
    """A reason whose reports may all be cited."""

    text: str
    reports: tuple[Report, ...]
    plain: str | None = None  # the text without anyone's words, if it holds some


@dataclass(frozen=True)
class Match:
    report: Report
    probability: float | None  # None where it is not calibrated
    why: Why | None


@dataclass(frozen=True)
class Level:
    level: str
    present: str | None
    upwards: bool
    probability: float
    why: Why | None


@dataclass(frozen=True)
class Candidate:
    name: str
    display_name: str
    probability: float
    why: Why | None


@dataclass(frozen=True)
class Action:
    edit: Edit
    reason: str  # for the audit trail, so it holds no report's words


@dataclass(frozen=True)
class Plan:
    """False when there is nothing to say."""

    likely: tuple[Match, ...] = ()
    similar: tuple[Match, ...] = ()
    severity: Level | None = None
    fixers: tuple[Candidate, ...] = ()
    actions: tuple[Action, ...] = ()
    left_out: dict[str, str] = field(default_factory=dict)  # section -> why
    passed_over: dict[str, str] = field(default_factory=dict)  # ranked fixer -> why

    def __bool__(self) -> bool:
        return bool(self.likely or self.similar or self.severity or self.fixers)

    @property
    def cited(self) -> set[str]:
        """Every report that the comment mentions."""
        matches = (*self.likely, *self.similar)
        whys = (part.why for part in (*matches, self.severity, *self.fixers) if part)
        return {m.report.id for m in matches} | {r.id for why in whys if why for r in why.reports}

    @property
    def shown(self) -> Shown:
        return Shown(
            likely=tuple(match.report.id for match in self.likely),
            similar=tuple(match.report.id for match in self.similar),
            severity=self.severity.level if self.severity else None,
            upwards=self.severity is None or self.severity.upwards,
            fixers=tuple(candidate.name for candidate in self.fixers),
        )


def plan(
    report: Report,
    suggestion: Suggestion,
    card: ModelCard,
    config: Config,
    roster: Roster,
    lookup: Lookup,
    defaults: Defaults = _UNTOLD,
) -> Plan:
    return _Policy(report, suggestion, card, config, roster, lookup, defaults).plan()


def depth(config: Config) -> int:
    """How many candidates to ask the models for, given that some will be left out."""
    return 10 + max(config.fixers.top_n, config.duplicates.top_n)


def citable(get: Lookup, tracker: Tracker, report: Report) -> Lookup:
    """Narrows `get` to what the readers of `report` may be told about."""

    def lookup(id: str) -> Report | None:
        other = get(id)
        return other if other and tracker.may_cite(report, other) else None

    return lookup


def sections_wanted(config: Config) -> dict[str, tuple[Claim, float]]:
    """Each enabled section's claim, and the precision from which it is shown."""
    lowest = min(config.duplicates.similar_precision, config.duplicates.likely_precision)
    claims: dict[str, tuple[Claim, float]] = {
        "duplicates": ("duplicate", lowest),
        "severity": ("raise", config.severity.precision),
        "fixers": ("fixers", config.fixers.precision),
    }
    return {name: claim for name, claim in claims.items() if getattr(config, name).enabled}


def sections_off(card: ModelCard, config: Config) -> dict[str, str]:
    """The sections that the config asks for and that this model can never show, with why."""
    wanted = sections_wanted(config)
    if not card.calibrated("duplicate"):  # close matches are then listed without a figure
        wanted.pop("duplicates", None)
    return {
        section: why
        for section, (claim, precision) in wanted.items()
        if (why := why_not_claimed(card, claim, precision, probability=1.0))
    }


def why_not_claimed(
    card: ModelCard, claim: Claim, precision: float, probability: float
) -> str | None:
    if not card.calibrated(claim):
        return "there is too little history to tell how often it would be right"
    threshold = card.threshold(claim, precision)
    if threshold is None:
        return f"on past reports it was never right {precision:.0%} of the time"
    if probability < threshold:
        return f"its probability is below the threshold of {percent(threshold)}"
    return None


@dataclass
class _Policy:
    """Each section's method returns what to show, or in words why there is nothing."""

    report: Report
    suggestion: Suggestion
    card: ModelCard
    config: Config
    roster: Roster
    lookup: Lookup
    defaults: Defaults

    def plan(self) -> Plan:
        duplicates, severity, fixers = self._duplicates(), self._severity(), self._fixers()
        sections = {"duplicates": duplicates, "severity": severity, "fixers": fixers}
        matches = () if isinstance(duplicates, str) else duplicates
        level = None if isinstance(severity, str) else severity
        candidates = () if isinstance(fixers, str) else fixers
        precision = self.config.duplicates.likely_precision
        likely = tuple(m for m in matches if self._holds("duplicate", precision, m.probability))
        ranked = [fixer.name for fixer in self.suggestion.fixers]
        return Plan(
            likely=likely,
            similar=tuple(match for match in matches if match not in likely),
            severity=level,
            fixers=candidates,
            actions=tuple(self._actions(matches, level, candidates)),
            left_out={name: why for name, why in sections.items() if isinstance(why, str)},
            passed_over={name: why for name in ranked if (why := self.roster.why_not(name))},
        )

    def _duplicates(self) -> tuple[Match, ...] | str:
        settings = self.config.duplicates
        if not settings.enabled:
            return _OFF
        matches: list[Match] = []
        refusals = []
        for duplicate in self.suggestion.duplicates:
            other = self.lookup(duplicate.id)
            why = self._why_not_similar(duplicate.probability)
            if why and not _is_runner_up(duplicate.probability, matches):
                refusals.append(why)
            elif other is None or other.id == self.report.id or other.created > self.report.created:
                refusals.append("the best match may not be cited")
            elif already_knows(self.report, other):
                refusals.append("it already links to the best match, or mentions it")
            else:
                figure = duplicate.probability if self.card.calibrated("duplicate") else None
                matches.append(Match(other, figure, self._why(duplicate.reasons)))
        return tuple(matches[: settings.top_n]) or next(iter(refusals), "nothing older is like it")

    def _why_not_similar(self, probability: float) -> str | None:
        if not self.card.calibrated("duplicate"):
            return None if probability >= _UNCALIBRATED_SIMILAR else "nothing older is close enough"
        return why_not_claimed(self.card, *sections_wanted(self.config)["duplicates"], probability)

    def _severity(self) -> Level | str:
        settings = self.config.severity
        hint = self.suggestion.severity.hint if self.suggestion.severity else None
        if not settings.enabled:
            return _OFF
        if hint is None or among(self.report.severity, [hint.level]):
            return "the model has nothing against the present level"
        if not hint.upwards and not settings.suggest_lower:
            return "severity is only suggested upwards"
        claim: Claim = "raise" if hint.upwards else "lower"
        if why := why_not_claimed(self.card, claim, settings.precision, hint.probability):
            return why
        present = self.report.severity
        present = None if self.config.vocabulary.is_unset(present) else present
        return Level(hint.level, present, hint.upwards, hint.probability, self._why(hint.reasons))

    def _fixers(self) -> tuple[Candidate, ...] | str:
        settings = self.config.fixers
        if not settings.enabled:
            return _OFF
        if self._assigned():
            return "a person has already assigned it"
        able = [f for f in self.suggestion.fixers if not self.roster.why_not(f.name)]
        top = able[: settings.top_n]
        if not top:
            return "there is nobody to suggest"
        together = sum(fixer.probability for fixer in top)
        if why := why_not_claimed(self.card, "fixers", settings.precision, together):
            return why
        top = [fixer for fixer in top if fixer.probability >= _WORTH_NAMING]
        if not top:
            return f"nobody has a chance of {_WORTH_NAMING:.0%} or more"
        if [fixer.name for fixer in top] == [self.report.assignee]:
            return "it would only name the present assignee"
        return tuple(
            Candidate(f.name, self.roster.display_name(f.name), f.probability, self._why(f.reasons))
            for f in top
        )

    def _assigned(self) -> bool:
        assignee = self.report.assignee
        if assignee is None or self.roster.not_a_person(assignee):
            return False
        # A component's default assignee may be a real person, whom nobody chose.
        return assignee != self.defaults.assignee or self._set_by_others("assignee")

    def _actions(
        self, matches: tuple[Match, ...], level: Level | None, fixers: tuple[Candidate, ...]
    ) -> Iterator[Action]:
        """An action follows the first line of its section, so the comment tells why it was made."""
        wanted, report = self.config.actions, self.report
        if matches and (chance := matches[0].probability):
            other = matches[0].report
            reason = f"{percent(chance)} that it is a duplicate of {other.name}"
            if wanted.link and self._holds("duplicate", wanted.link_precision, chance):
                yield Action(Edit("link", None, other.id), reason)
            unlabelled = wanted.label and not among(wanted.label, report.labels)
            if unlabelled and self._holds("duplicate", wanted.label_precision, chance):
                yield Action(Edit("label", None, wanted.label), reason)
        if level and wanted.set_severity and self._severity_is_default():
            claim: Claim = "raise" if level.upwards else "lower"
            if self._holds(claim, wanted.severity_precision, level.probability):
                reason = f"{percent(level.probability)} that people would {claim} it"
                yield Action(Edit("severity", report.severity, level.level), reason)
        if fixers and wanted.assign and self._assignee_is_default():
            first = fixers[0]
            sure = self._holds("assignee", wanted.assign_precision, first.probability)
            if sure and first.name != report.assignee:
                reason = f"{percent(first.probability)} that they will fix it"
                yield Action(Edit("assignee", report.assignee, first.name), reason)

    def _severity_is_default(self) -> bool:
        level = self.report.severity
        default = self.config.vocabulary.is_unset(level) or level == self.defaults.severity
        return default and not self._set_by_others("severity")

    def _assignee_is_default(self) -> bool:
        assignee, default = self.report.assignee, self.defaults.assignee
        inbox = default is None and assignee and self.roster.not_a_person(assignee)
        return bool(assignee == default or inbox) and not self._set_by_others("assignee")

    def _set_by_others(self, field: str) -> bool:
        return set_by_others(self.report, field, self.roster.bots)

    def _holds(self, claim: Claim, precision: float, probability: float | None) -> bool:
        if probability is None or probability < _LIKELY:
            return False
        return not why_not_claimed(self.card, claim, precision, probability)

    def _why(self, reasons: tuple[Reason, ...]) -> Why | None:
        for reason in reasons:
            cited = tuple(filter(None, map(self.lookup, reason.reports)))
            if len(cited) == len(reason.reports):
                return Why(reason.text, cited, reason.plain)
        return None


def _is_runner_up(probability: float, matches: list[Match]) -> bool:
    """Under an unsure match the next guesses cost a line each, and add no comment."""
    first = matches[0].probability if matches else None
    return first is not None and first < _LIKELY and probability >= _RUNNER_UP
