"""The other values of the method settings, each as a rival that retrains one question's model."""

import json
from collections.abc import Iterator, Sequence
from copy import copy
from functools import partial
from typing import Any

from adapters.report import Report
from triagebot.card import ModelCard, Question
from triagebot.config import Config
from triagebot.duplicates.model import DuplicateModel
from triagebot.evaluation.rivals import Answerer, Rival
from triagebot.evidence.cases import Evidence
from triagebot.fixers.model import FixerModel
from triagebot.learning.lesson import Lesson
from triagebot.severity.model import SeverityModel
from triagebot.suggestion import Suggestion
from triagebot.triage.policy import depth

CONFIGURED = "as configured"


def _options(config: Config) -> dict[Question, list[dict[str, Any]]]:
    signals = ("siamese",) * config.encoder.enabled + ("doc2vec", "classic")
    return {
        "duplicates": [{"signals": chosen} for chosen in ((), *zip(signals), signals)],
        "severity": [{"self_training": False}, {"self_training": True}, {"donor": None}],
        "fixers": [
            {"graph": "off"},
            {"graph": "nearest"},
            {"graph": "threshold", "weighted": True},
            {"graph": "threshold", "weighted": False},
            {"msdbt": "off"},
            {"msdbt": "small"},  # the published size is so slow that it runs only if configured
        ],
    }


def variants(config: Config) -> Iterator[Rival]:
    """For each enabled question: the config as it is, then with one thing changed at a time."""
    for question, options in _options(config).items():
        settings = getattr(config, question)
        if not settings.enabled:
            continue
        yield variant(config, question, {})
        for option in options:
            if settings.model_copy(update=option) != settings:
                yield variant(config, question, option)


def variant(config: Config, question: Question, option: dict[str, Any]) -> Rival:
    settings = getattr(config, question).model_copy(update=option)
    changed = config.model_copy(update={question: settings})
    return Rival(_spelt(option) or CONFIGURED, question, partial(_train, changed, question))


def _spelt(option: dict[str, Any]) -> str:
    """As in `bot.toml`."""
    return ", ".join(
        f"no {key}" if value is None else f"{key} = {json.dumps(value)}"
        for key, value in option.items()
    )


def _train(config: Config, question: Question, evidence: Evidence, card: ModelCard) -> Answerer:
    evidence = copy(evidence)  # it shares the library and the timeline, which no method alters
    evidence.config = config
    lesson = Lesson(evidence, card.trained.timestamp())
    duplicates = DuplicateModel.fit(lesson).model if question == "duplicates" else None
    severity = SeverityModel.fit(lesson).model if question == "severity" else None
    fixers = FixerModel.fit(lesson).model if question == "fixers" else None

    def answer(reports: Sequence[Report]) -> list[Suggestion]:
        cases = (evidence.case(report, report.created.timestamp()) for report in reports)
        return [
            Suggestion(
                report.id,
                duplicates.answer(evidence, case, depth(config)) if duplicates else (),
                severity.answer(evidence, case, report.severity) if severity else None,
                fixers.answer(evidence, case, depth(config)) if fixers else (),
            )
            for report, case in zip(reports, cases, strict=True)
        ]

    return answer
