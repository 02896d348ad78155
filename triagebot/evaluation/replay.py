"""Answers past reports as they were filed, with models trained only on what was known then."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from adapters.report import Report
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.engine import Engine
from triagebot.tasks.model import Model


def replay(
    engine: Engine, reports: Sequence[Report], bounds: Sequence[int], *, top: int = 10
) -> Iterator[tuple[Report, Suggestion]]:
    """Yield each report between the first and the last of the `bounds` as filed, with its answer.

    The bounds are rising positions, and a model is trained at each but the last.
    `reports` are in filing order, and `engine` is new. While an answer is being looked at,
    `engine.card` is that of the model that gave it.
    """
    held: dict[str, Report] = {}

    def hold(versions: Sequence[Report]) -> None:
        changed = [report for report in versions if held.get(report.id) != report]
        held.update((report.id, report) for report in changed)
        engine.features.take_in(changed)

    for first, end in pairwise(bounds):
        moment = reports[first].created
        hold([report.as_of(moment) for report in reports[:first]])
        engine.use(*Model.fit(engine.features, moment), version=f"backtest {moment:%Y-%m-%d}")
        # As in the daemon, the evidence runs on after training. An answer sees only its past.
        hold(reports[:end])
        filed = [report.as_filed() for report in reports[first:end]]
        yield from zip(filed, engine.suggest_all(filed, top=top), strict=True)
