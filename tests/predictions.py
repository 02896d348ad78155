"""Predictions of the built-in tasks, as their models would make them."""

from triagebot.features.places import place_name
from triagebot.storage.predictions import Prediction, Suggestion


def duplicate(id, probability=0.5, reasons=()):
    return Prediction("duplicate", id, probability, reasons, report=id)


def fixer(name, probability=0.5, reasons=()):
    return Prediction("assignee", name, probability, reasons)


def place(product, component, probability=0.5, reasons=()):
    return Prediction("component", place_name(product, component), probability, reasons)


def hint(level, probability=0.5, reasons=(), *, kind="raise"):
    """The severity task's predictions, where it disagrees with the present level."""
    return Prediction(kind, level, probability, reasons), Prediction("level", level, probability)


def suggestion(id, model="", **by_task):
    return Suggestion(id, by_task, model)


def values(predictions):
    return [prediction.value for prediction in predictions]
