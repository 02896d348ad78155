"""Chooses what a comment says about the report's place, and the edit that follows."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from adapters.edit import Edit
from adapters.report import Report
from triagebot.features.places import is_in, place_of
from triagebot.formats import percent
from triagebot.storage.predictions import Prediction
from triagebot.tasks.components.settings import ComponentActions, ComponentSettings
from triagebot.tasks.selection import EVEN_ODDS, Action, Context, Selection, Skipped

_WORTH = 0.7  # beside a duplicate that is as likely


def select(predictions: Sequence[Prediction], context: Context) -> Selection | Skipped:
    report, config = context.report, context.config
    if context.set_by_others("component") or context.set_by_others("product"):
        return Skipped("a person has already moved it")
    other = best_other(predictions, report)
    if other is None:
        return Skipped("the model knows no other component")
    kind, chance = "move" if report.component else "route", other.probability
    if why := context.card.why_not(kind, config.get(ComponentSettings).precision, chance):
        return Skipped(why)
    if other is not predictions[0]:
        return Skipped("it more likely stays where it is")
    product, component = place_of(other.value)
    if product != report.product and not config.tracker.shares_readers(report.product, product):
        return Skipped("it may belong in a product that has other readers")
    name = str(component) if product == report.product else in_words(other)
    label = f"Move to {name}" if report.component and not _adds(other, context) else f"Add {name}"
    line = context.line(kind, other, name)
    line = replace(line, label=label, probability=chance, worth=_WORTH * chance)
    return Selection([line], list(_actions(other, kind, context)))


def best_other(predictions: Sequence[Prediction], report: Report) -> Prediction | None:
    """Return the likeliest place that the report is not in."""
    return next((p for p in predictions if not is_in(report, p.value)), None)


def in_words(prediction: Prediction) -> str:
    return " / ".join(filter(None, place_of(prediction.value)))


def _adds(other: Prediction, context: Context) -> bool:
    same_product = place_of(other.value)[0] == context.report.product
    return same_product and context.config.tracker.adds_components


def _actions(other: Prediction, kind: str, context: Context) -> Iterator[Action]:
    """Another product may have other readers, so only a person moves a report there."""
    wanted, report, chance = context.config.get(ComponentActions), context.report, other.probability
    product, component = place_of(other.value)
    sure = chance >= EVEN_ODDS and not context.card.why_not(kind, wanted.move_precision, chance)
    if wanted.move and sure and product == report.product:
        old = None if _adds(other, context) else report.component
        notice = (
            f"moving this report to {component}" if old else f"adding the component {component}"
        )
        reason = f"{percent(chance)} that it will end up there"
        yield Action(Edit("component", old, component), reason, notice)
