"""Times, models and trainings in plain words."""

from collections.abc import Iterable, Iterator
from datetime import datetime

from triagebot.config import Config
from triagebot.formats import moment
from triagebot.service.records import Training
from triagebot.service.versions import Stored
from triagebot.tasks.registry import TASKS, sections_off
from triagebot.terminal import printable

Row = tuple[str, str]


def table(rows: Iterable[Row]) -> str:
    """Labels, and beside them text that may hold anyone's words."""
    return "\n".join(f"{label:<14} {printable(' '.join(text.split()))}" for label, text in rows)


def next_training(due: datetime | None, now: datetime) -> str:
    return "none" if due is None else "due now" if due <= now else moment(due, now)


def model_line(model: Stored) -> str:
    parts = _standing(model)
    if card := model.card:
        parts += [f"{card.trained.astimezone():%Y-%m-%d %H:%M}", f"{card.reports:,} reports"]
        parts += [f"{task} {score.value:.2f}" for task, score in card.scores.items()]
    return ", ".join(parts)


def model_rows(model: Stored, config: Config, now: datetime) -> Iterator[Row]:
    yield "Model", ", ".join([model.name, *_standing(model)])
    if not (card := model.card):
        return
    yield "Trained", moment(card.trained, now)
    first, last = card.first_report, card.last_report
    span = f", filed {first:%Y-%m-%d} to {last:%Y-%m-%d}" if first and last else ""
    yield "Learnt from", f"{card.reports:,} reports{span}"
    for task in TASKS:
        label = TASKS[task].title
        if task not in card.tasks:
            yield label, "disabled when this model was trained"
            continue
        if score := card.scores.get(task):
            figures = f"{score.value:.2f} ± {score.error:.2f}, simple baseline {score.baseline:.2f}"
            yield label, f"{score.figure} {figures}, on {score.count:,} held-out reports"
            label = ""
        if limit := card.limits.get(task):
            yield label, limit
        elif not score:
            yield label, "too few settled reports to score it"
    for section, why in sections_off(card, config).items():
        yield "Section off", f"{section}: {why}"


def verdict(training: Training) -> str:
    deleted = ", ".join(training.deleted)
    return _outcome(training) + (f"; deleted the damaged {deleted}" if deleted else "")


def _outcome(training: Training) -> str:
    name, objections = training.version, "; ".join(training.objections)
    overrule = f"`triagebot models promote {name}`"
    if training.outcome == "refused":
        return f"{name} was refused ({objections}). To use it all the same: {overrule}"
    if training.outcome == "held":
        return f"{name} was saved, but a rollback holds the active model. To use it: {overrule}"
    if objections:
        return f"{name} was promoted only because no other model can serve ({objections})"
    return f"{name} was promoted"


def _standing(model: Stored) -> list[str]:
    marks = {"active": model.active, "held": model.held, model.fault or "": model.fault}
    return [mark for mark, applies in marks.items() if applies]
