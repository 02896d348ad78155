"""Whether a new model is clearly worse than what could serve instead.

Scores move by several points from one period to the next through no fault of the model, and
a model that is never replaced goes stale. So the gate stops disasters, and lets doubt through.
"""

from collections.abc import Iterator
from datetime import timedelta
from math import hypot

from triagebot.config import Config
from triagebot.ml.card import ModelCard, Score
from triagebot.tasks.registry import TASKS

ENOUGH_LABELS = 50
STANDARD_ERRORS = 2
BASELINE_SLACK = 0.03
DRIFT = 0.10
COMPARABLE_FOR = timedelta(days=60)


def objections(new: ModelCard, active: ModelCard | None, config: Config) -> list[str]:
    return [
        f"{task}: {score.figure} is {score.value:.2f}, clearly below {better}"
        for task, score in new.scores.items()
        if TASKS[task].is_enabled(config) and score.count >= ENOUGH_LABELS
        for better in _clearly_better(task, new, active)
    ]


def _clearly_better(task: str, new: ModelCard, active: ModelCard | None) -> Iterator[str]:
    score = new.scores[task]
    old = active.scores.get(task) if active else None
    # Where the active model lost to the baseline too, keeping it would gain nothing.
    if _loses_to_baseline(score) and not (old and _loses_to_baseline(old)):
        yield f"the simple baseline's {score.baseline:.2f}"
    if active and old and _same_period(new, active) and _fell(score, old):
        yield f"the active model's {old.value:.2f}"


def _loses_to_baseline(score: Score) -> bool:
    noise = STANDARD_ERRORS * hypot(score.error, score.error)  # the baseline is as uncertain
    return score.baseline - score.value > BASELINE_SLACK + noise


def _fell(score: Score, old: Score) -> bool:
    if old.figure != score.figure or old.count < ENOUGH_LABELS:
        return False
    return old.value - score.value > DRIFT + STANDARD_ERRORS * hypot(score.error, old.error)


def _same_period(new: ModelCard, active: ModelCard) -> bool:
    """An old score was earned on other reports, and must not block new models for ever."""
    gaps = [new.trained - active.trained]
    if new.last_report and active.last_report:
        gaps.append(new.last_report - active.last_report)
    return max(gaps) <= COMPARABLE_FOR
