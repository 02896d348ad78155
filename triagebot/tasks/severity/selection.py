"""Chooses what a comment says about the severity, and the edit that follows."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from adapters.edit import Edit
from triagebot.config.vocabulary import among
from triagebot.formats import percent
from triagebot.storage.predictions import Prediction
from triagebot.tasks.selection import Action, Context, Line, Selection, Skipped
from triagebot.tasks.severity.moves import DIRECTIONS
from triagebot.tasks.severity.settings import SeverityActions, SeveritySettings


def select(predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
    """Take the first that applies: a change, a level for an unrated report, or a remark."""
    by_kind = {prediction.kind: prediction for prediction in reversed(predictions)}
    hint = next((p for p in predictions if p.kind in DIRECTIONS), None)
    why = _why_not_change(hint, context)
    if hint and not why:
        return Selection([_change(hint, context)], list(_actions(hint, context)))
    levels = [p for p in predictions if p.kind == "level"]
    if levels and context.config.vocabulary.is_unset(context.report.severity):
        return Selection([_level(levels, context)])
    if (raised := by_kind.get("raise")) and (line := _likelier_than_usual(raised, context)):
        return Selection([line])
    if rated := by_kind.get("rated"):
        line = context.line("higher", rated, f"It may be {rated.value}")
        return Selection([replace(line, stands_alone=False, worth=0.2)])
    return Skipped(why or "")


def _why_not_change(hint: Prediction | None, context: Context) -> str | None:
    settings = context.config.get(SeveritySettings)
    if hint is None or among(context.report.severity, [hint.value]):
        return "the model has nothing against the present level"
    if hint.kind == "lower" and not settings.suggest_lower:
        return "severity is only suggested upwards"
    return context.card.why_not(hint.kind, settings.precision, hint.probability)


def _change(hint: Prediction, context: Context) -> Line:
    """The figure is for the direction, not for the exact level, so the line says so."""
    upwards, present = hint.kind == "raise", context.report.severity
    start = "" if context.config.vocabulary.is_unset(present) else f" from {present}"
    text = f"Consider {'raising' if upwards else 'lowering'} it{start} to {hint.value}"
    return replace(
        context.line("severity", hint, text),
        label=f"{hint.kind.capitalize()} to {hint.value}",
        urgent=upwards,
        worth=hint.probability * (0.8 if upwards else 0.2),
    )


def _level(levels: Sequence[Prediction], context: Context) -> Line:
    """A level that does not hold the precision joins a comment, but causes none."""
    likeliest = max(levels, key=lambda level: level.probability)
    precision = context.config.get(SeveritySettings).precision
    alone = not context.card.why_not("level", precision, likeliest.probability)
    line = context.line("level", likeliest, likeliest.value)
    return replace(line, stands_alone=alone, worth=0.1)


def _likelier_than_usual(hint: Prediction, context: Context) -> Line | None:
    usual, lift = context.card.base_rates.get("raise"), context.config.get(SeveritySettings).lift
    # Few reports are raised, so the highest probabilities are an extrapolation.
    rate = min(hint.probability, context.card.measured("raise", hint.probability))
    hint = replace(hint, probability=rate)
    if not usual or hint.probability < lift * usual:
        return None
    text = (
        f"People raise {percent(hint.probability)} of reports like this one, against"
        f" {percent(usual)} of all. It may be {hint.value}"
    )
    line = context.line("higher", hint, text)
    label = f"Perhaps {hint.value}"
    return replace(line, probability=None, label=label, stands_alone=False, worth=0.2)


def _actions(hint: Prediction, context: Context) -> Iterator[Action]:
    wanted, level = context.config.get(SeverityActions), context.report.severity
    default = context.config.vocabulary.is_unset(level) or level == context.defaults.severity
    allowed = wanted.set_severity and default and not context.set_by_others("severity")
    if allowed and context.is_sure(hint, wanted.severity_precision):
        reason = f"{percent(hint.probability)} that people would {hint.kind} it"
        yield Action(
            Edit("severity", level, hint.value), reason, f"setting its severity to {hint.value}"
        )
