"""Chooses the older reports that a comment lists, and the edits that follow."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from adapters.edit import Edit
from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary, among
from triagebot.formats import percent
from triagebot.storage.predictions import Prediction
from triagebot.tasks.duplicates.settings import DuplicateActions, DuplicateSettings
from triagebot.tasks.selection import EVEN_ODDS, Action, Context, Line, Selection, Skipped

_UNCALIBRATED_SIMILAR = 0.25
_RUNNER_UP = 0.02


def select(predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
    settings, report = context.config.get(DuplicateSettings), context.report
    lines: list[Line] = []
    refusals = []
    for prediction in predictions:
        other = context.lookup(prediction.value)
        why = _why_not_similar(prediction.probability, context)
        if why and not _is_runner_up(prediction.probability, lines):
            refusals.append(why)
        elif other is None or other.id == report.id or other.created > report.created:
            refusals.append("the best match may not be cited")
        elif already_knows(report, other):
            refusals.append("it already links to the best match, or mentions it")
        else:
            likely = context.is_sure(prediction, settings.likely_precision)
            line = context.line("likely" if likely else "similar", prediction)
            label = "Duplicate of" if likely else "Similar to"
            notes = tuple(_ending(other, context.config.vocabulary))
            lines.append(replace(line, notes=notes, label=label, urgent=likely))
    if not lines:
        return Skipped(next(iter(refusals), "nothing older is like it"))
    return Selection(lines[: settings.top_n], list(_actions(lines[0], context)))


def already_knows(report: Report, other: Report) -> bool:
    """Tell whether the two are linked, or the report mentions the other."""
    if other.id in (*report.links, report.duplicate_of):
        return True
    if report.id in (*other.links, other.duplicate_of):
        return True
    name = re.escape(other.name)
    # A short number alone is more often a count or a version than a report.
    short = other.name.isdigit() and len(other.name) < 5
    before = (
        r"(?:\b(?:bugs?|issues?|reports?|duplicate of|id)[ =:#]*|#)" if short else r"(?<![\w.])"
    )
    text = f"{report.summary}\n{report.description or ''}"
    return re.search(rf"{before}{name}(?!\w|\.\d)", text, re.IGNORECASE) is not None


def _why_not_similar(probability: float, context: Context) -> str | None:
    if not context.card.calibrated("duplicate"):
        return None if probability >= _UNCALIBRATED_SIMILAR else "nothing older is close enough"
    settings = context.config.get(DuplicateSettings)
    precision = min(settings.similar_precision, settings.likely_precision)
    return context.card.why_not("duplicate", precision, probability)


def _is_runner_up(probability: float, lines: list[Line]) -> bool:
    """Under an unsure match the next candidates cost a line each, and add no comment."""
    first = lines[0].probability if lines else None
    return first is not None and first < EVEN_ODDS and probability >= _RUNNER_UP


def _ending(other: Report, vocabulary: Vocabulary) -> Iterator[str]:
    if vocabulary.is_fixed(other.resolution):
        yield f"fixed on {other.resolved:%Y-%m-%d}" if other.resolved else "already fixed"
    elif other.resolution:
        yield f"closed as {other.resolution.lower()}"


def _actions(first: Line, context: Context) -> Iterator[Action]:
    wanted, best = context.config.get(DuplicateActions), first.prediction
    assert first.report
    reason = f"{percent(best.probability)} that it is a duplicate of {first.report.name}"
    if wanted.link and context.is_sure(best, wanted.link_precision):
        yield Action(Edit("link", None, best.value), reason)
    unlabelled = wanted.label and not among(wanted.label, context.report.labels)
    if unlabelled and context.is_sure(best, wanted.label_precision):
        yield Action(Edit("label", None, wanted.label), reason)
