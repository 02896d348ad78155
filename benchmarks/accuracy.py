"""Scores the ranked lists as the peers in docs/accuracy.md were scored.

    python -m benchmarks.accuracy CORPUS.jsonl.gz

Unlike `triagebot evaluate`, it lets the evidence age: within a window, the bot learns of new
reports, and of nothing that people do.
"""

import sys
from collections.abc import Iterator, Sequence
from contextlib import closing
from itertools import pairwise

import numpy as np
from msgspec.structs import replace

from adapters.report import Report
from benchmarks.corpus import experiment, parser, read_corpus, require, table
from triagebot.config import Config
from triagebot.evaluation.backtest import FEWEST_BEFORE, ground_truth
from triagebot.evaluation.judging import Judge
from triagebot.features.outcomes import Outcomes
from triagebot.storage.history import History
from triagebot.storage.predictions import Suggestion
from triagebot.tasks.engine import Engine
from triagebot.tasks.model import Model
from triagebot.tasks.registry import TASKS
from triagebot.triage.rules import Participants

_WINDOWS = 20
_TRAIN_EVERY = 5


def answers(
    config: Config, history: History, reports: Sequence[Report], start: int
) -> Iterator[tuple[Suggestion, Suggestion]]:
    """Yield each report's answer as it was filed, and then with its component hidden."""
    bounds = [start + (len(reports) - start) * n // _WINDOWS for n in range(_WINDOWS + 1)]
    for n, (first, end) in enumerate(pairwise(bounds)):
        moment = reports[first].created
        history.store(report.as_of(moment) for report in reports[:first])
        engine = Engine(config, history)
        engine.renew_snapshot()
        if n % _TRAIN_EVERY == 0:
            model, card = Model.fit(engine.features, moment)
        engine.use(model, card, f"{moment:%Y-%m-%d}")
        filed = [report.as_filed().untriaged() for report in reports[first:end]]
        both = []
        for asked in filed, [replace(report, component=None) for report in filed]:
            engine.features.add_unstored(asked)
            both.append([*engine.suggest_all(asked)])
        yield from zip(*both, strict=True)


def main() -> None:
    options = parser(__doc__, sys.maxsize).parse_args()
    with experiment() as state, closing(History(state)) as history:
        reports, config = read_corpus(options.corpus, options.newest), Config(state_dir=state)
        require(len(reports), 2 * FEWEST_BEFORE, "reports")
        start = len(reports) * 3 // 4
        as_filed, hidden = zip(*answers(config, history, reports, start), strict=True)
        history.store(reports)
        (engine := Engine(config, history)).refresh()
        end = max(report.resolved or report.created for report in reports)
        not_people = engine.accounts(end).not_people()
        judge = Judge(config, Outcomes(reports, config, not_people), Participants.of(history), end)
        truth = ground_truth(judge, reports, reports[start:], not_people)
        everyone = np.ones((1, len(as_filed)))
        # As for the peers, reports with several components, which a corpus joins, are left out.
        with_one = np.array([[", " not in (r.component or "") for r in truth.reports]], float)
        runs = [(task.title, task, as_filed, everyone) for task in TASKS.values()]
        runs.append(
            ("Components, with the filed one hidden", TASKS["components"], hidden, with_one)
        )
        for title, task, suggestions, weights in runs:
            evaluation = task.evaluation_class()(task, truth)
            found = [suggestion.of(task.name) for suggestion in suggestions]
            metrics = evaluation.metrics(found, weights)
            rows = ((evaluation.titles[name], float(value[0])) for name, value in metrics.items())
            table(title, ("", options.corpus.name), (r for r in rows if not np.isnan(r[1])))


if __name__ == "__main__":
    main()
