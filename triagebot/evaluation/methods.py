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
from triagebot.evaluation.baselines import TOP
from triagebot.evaluation.rivals import Answerer, Rival
from triagebot.evidence.cases import Evidence
from triagebot.fixers.model import FixerModel
from triagebot.learning.lesson import Lesson
from triagebot.severity.model import SeverityModel
from triagebot.suggestion import Suggestion

CONFIGURED = "as configured"

_SIGNALS = ("siamese", "doc2vec", "classic")
# MSDBT at its published size takes hours, so it runs only where it is configured.
_OPTIONS: dict[Question, list[dict[str, Any]]] = {
    "duplicates": [{"signals": signals} for signals in ((), *zip(_SIGNALS), _SIGNALS)],
    "severity": [{"self_training": False}, {"self_training": True}, {"donor": None}],
    "fixers": [
        {"graph": "off"},
        {"graph": "nearest"},
        {"graph": "threshold", "weighted": True},
        {"graph": "threshold", "weighted": False},
        {"msdbt": "off"},
        {"msdbt": "small"},
    ],
}


def variants(config: Config) -> Iterator[Rival]:
    """For each enabled question: the config as it is, then with one thing changed at a time."""
    for question, options in _OPTIONS.items():
        settings = getattr(config, question)
        if not settings.enabled:
            continue
        yield Rival(CONFIGURED, question, partial(_train, config, question))
        for option in options:
            if (changed := settings.model_copy(update=option)) != settings:
                variant = config.model_copy(update={question: changed})
                yield Rival(_spelt(option), question, partial(_train, variant, question))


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
                duplicates.answer(evidence, case, TOP) if duplicates else (),
                severity.answer(evidence, case, report.severity) if severity else None,
                fixers.answer(evidence, case, TOP) if fixers else (),
            )
            for report, case in zip(reports, cases, strict=True)
        ]

    return answer
