"""Chooses the older reports that a comment lists, and the edits that follow."""

import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from adapters.edit import Edit
from adapters.report import Report
from triagebot.config.vocabulary import Vocabulary, among
from triagebot.features.bursts import burst
from triagebot.formats import percent, stamp
from triagebot.storage.predictions import Prediction
from triagebot.tasks.duplicates.settings import DuplicateActions, DuplicateSettings
from triagebot.tasks.selection import EVEN_ODDS, Action, Context, Line, Selection, Skipped

_UNCALIBRATED_SIMILAR = 0.25
_RUNNER_UP = 0.02
_LABELS = {"likely": "Duplicate of", "fixed_earlier": "Fixed earlier in", "similar": "Related to"}


def select(predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
    settings, report = context.config.get(DuplicateSettings), context.report
    lines: list[Line] = []
    refusals = []
    copies = [p for p in predictions if p.kind == "copy" and context.lookup(p.value)]
    others = [p for p in predictions if p.kind in ("duplicate", "sibling")]
    for prediction in (*copies[:1], *others):  # one copy stands for the rest
        why = _why_not_similar(prediction, context)
        if why and not _is_runner_up(prediction, lines):
            refusals.append(why)
            if prediction.kind == "duplicate":  # those after it are weaker still
                break
        elif (
            (other := context.lookup(prediction.value)) is None
            or other.id == report.id
            or other.created > report.created
        ):
            refusals.append("the best match may not be cited")
        elif already_knows(report, other):
            refusals.append("it already links to the best match, or mentions it")
        else:
            lines.append(_line(prediction, other, context))
    if not lines:
        return Skipped(next(iter(refusals), "nothing older is like it"))
    bursts = _bursts(predictions, lines, context)
    return Selection([*lines[: settings.top_n], *bursts], list(_actions(lines[0], context)))


def already_knows(report: Report, other: Report) -> bool:
    """Tell whether the two are linked, or the report mentions the other."""
    if other.id in (*report.links, report.duplicate_of):
        return True
    if report.id in (*other.links, other.duplicate_of):
        return True
    text = f"{report.summary}\n{report.description or ''}"
    if other.name.casefold() not in text.casefold():  # as nearly always; a pattern is slow to make
        return False
    name = re.escape(other.name)
    # A short number alone is more often a count or a version than a report.
    short = other.name.isdigit() and len(other.name) < 5
    before = (
        r"(?:\b(?:bugs?|issues?|reports?|duplicate of|id)[ =:#]*|#)" if short else r"(?<![\w.])"
    )
    return re.search(rf"{before}{name}(?!\w|\.\d)", text, re.IGNORECASE) is not None


def _why_not_similar(prediction: Prediction, context: Context) -> str | None:
    if prediction.kind == "copy":
        return None
    if prediction.kind == "sibling":
        return "the best match is from the same template, and differs in what matters"
    if not context.card.calibrated("duplicate"):
        close = prediction.probability >= _UNCALIBRATED_SIMILAR
        return None if close else "nothing older is close enough"
    settings = context.config.get(DuplicateSettings)
    precision = min(settings.similar_precision, settings.likely_precision)
    return context.card.why_not("duplicate", precision, prediction.probability)


def _is_runner_up(prediction: Prediction, lines: list[Line]) -> bool:
    """Under an unsure match the next candidates cost a line each, and add no comment."""
    first = lines[0].probability if lines else None
    unsure = first is not None and first < EVEN_ODDS
    return unsure and prediction.kind == "duplicate" and prediction.probability >= _RUNNER_UP


def _is_sure(prediction: Prediction, precision: float, context: Context) -> bool:
    return prediction.kind == "copy" or context.is_sure(prediction, precision)


def _section_if_sure(other: Report, context: Context) -> str:
    """A report that was closed before this one was filed cannot take it in."""
    vocabulary = context.config.vocabulary
    if vocabulary.is_open(other) or (other.resolved and other.resolved > context.report.created):
        return "likely"
    return "fixed_earlier" if vocabulary.is_fixed(other.resolution) else "similar"


def _line(prediction: Prediction, other: Report, context: Context) -> Line:
    precision = context.config.get(DuplicateSettings).likely_precision
    sure = _is_sure(prediction, precision, context)
    section = _section_if_sure(other, context) if sure else "similar"
    return replace(
        context.line(section, prediction),
        notes=tuple(_ending(other, context.config.vocabulary)),
        label=_LABELS[section],
        urgent=section != "similar",
        worth=1 if prediction.kind == "copy" else prediction.probability,
    )


def _bursts(predictions: Sequence[Prediction], lines: list[Line], context: Context) -> list[Line]:
    """Count only the reports that the comment's readers may be told about."""
    for prediction in predictions:
        if prediction.kind == "burst" and prediction.report == lines[0].prediction.value:
            others = filter(None, map(context.lookup, prediction.cites))
            if times := burst([context.report.created, *(other.created for other in others)]):
                text = f"This is one of {len(times)} such reports since {stamp(times[0])}."
                line = context.line("burst", prediction, text)
                label = f"One of {len(times)} since {stamp(times[0])}"
                return [replace(line, report=None, why=None, label=label, urgent=True, worth=1)]
    return []


def _ending(other: Report, vocabulary: Vocabulary) -> Iterator[str]:
    if vocabulary.is_fixed(other.resolution):
        yield f"fixed on {other.resolved:%Y-%m-%d}" if other.resolved else "already fixed"
    elif other.resolution:
        yield f"closed as {other.resolution.lower()}"


def _actions(first: Line, context: Context) -> Iterator[Action]:
    wanted, best, other = context.config.get(DuplicateActions), first.prediction, first.report
    if other is None or _section_if_sure(other, context) != "likely":
        return
    reason = f"{percent(best.probability)} that it is a duplicate of {other.name}"
    reason = f"it is a copy of {other.name}" if best.kind == "copy" else reason
    if wanted.link and _is_sure(best, wanted.link_precision, context):
        notice = "linking this report to the first one above"
        yield Action(Edit("link", None, best.value), reason, notice)
    unlabelled = wanted.label and not among(wanted.label, context.report.labels)
    if unlabelled and _is_sure(best, wanted.label_precision, context):
        yield Action(Edit("label", None, wanted.label), reason, f"marking it {wanted.label}")
