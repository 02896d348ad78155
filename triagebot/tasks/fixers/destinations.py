"""Where a report probably belongs, and so where its fixer is to be looked for."""

from collections.abc import Sequence

from adapters.report import Report
from triagebot.features.places import ProductAndComponent, place_of
from triagebot.storage.predictions import Prediction

Destinations = dict[ProductAndComponent, float]  # each with its probability

_MOST = 4


def destinations_of(report: Report, predictions: Sequence[Prediction]) -> Destinations:
    """Return the likeliest of the predicted places, or with none, the report's own."""
    predicted = {place_of(p.value): p.probability for p in predictions[:_MOST]}
    return predicted or {(report.product, report.component): 1.0}
