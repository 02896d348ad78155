"""The three models as one: trained together, stored together, asked together."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from typing import TypeVar

from msgspec import Struct

from adapters.report import Report
from triagebot.arrays import pack, unpack
from triagebot.card import QUESTIONS, ModelCard, Question, features_of
from triagebot.duplicates.model import DuplicateModel
from triagebot.evidence.cases import Evidence
from triagebot.evidence.timeline import second
from triagebot.fixers.model import FixerModel
from triagebot.learning.aside import aside
from triagebot.learning.lesson import Learnt, Lesson
from triagebot.severity.model import SeverityModel
from triagebot.suggestion import Suggestion

M = TypeVar("M")

_FILE = "model.msgpack"
_WORTH_TWO_CORES = 3000
_NEW_FOR = timedelta(days=1)


class Model(Struct, frozen=True):
    duplicates: DuplicateModel | None
    severity: SeverityModel | None
    fixers: FixerModel | None

    @classmethod
    def fit(cls, evidence: Evidence, now: datetime) -> tuple["Model", ModelCard]:
        import torch  # once, before the fork

        torch.set_num_threads(1)  # in case it was loaded before the engine set its limit
        lesson = Lesson(evidence, now.timestamp())
        config = evidence.config
        disabled = tuple(q for q in QUESTIONS if not getattr(config, q).enabled)

        def if_enabled(question: Question, fit: Callable[[Lesson], Learnt[M]]) -> Learnt[M | None]:
            if question in disabled:
                return Learnt(None, limit="the section was disabled, so it was not trained")
            return fit(lesson)

        # D_BBAS's signals read descriptions from the history, which a fork must not.
        may_fork = config.duplicates.enabled and not config.duplicates.signals
        worthwhile = may_fork and len(lesson.cases) > _WORTH_TWO_CORES
        fit_duplicates = partial(if_enabled, "duplicates", DuplicateModel.fit)
        with aside(fit_duplicates, worthwhile=worthwhile) as fitted:
            severity = if_enabled("severity", SeverityModel.fit)
            fixers = if_enabled("fixers", FixerModel.fit)
            duplicates = fitted()
        learnt: dict[Question, Learnt[object]] = {
            "duplicates": duplicates,
            "severity": severity,
            "fixers": fixers,
        }
        filed = [report.created for report in evidence.born.values()]
        card = ModelCard(
            features=features_of(evidence.library.encoder_digest),
            trained=now,
            reports=len(filed),
            first_report=min(filed, default=None),
            last_report=max(filed, default=None),
            settings=config.model_dump(mode="json", include={"encoder", *learnt}),
            scores={question: one.score for question, one in learnt.items() if one.score},
            cutoffs={claim: c for one in learnt.values() for claim, c in one.cutoffs.items()},
            limits={question: one.limit for question, one in learnt.items() if one.limit},
            not_people=lesson.not_people,
            disabled=disabled,
        )
        return cls(duplicates.model, severity.model, fixers.model), card

    def suggest(self, evidence: Evidence, report: Report, now: datetime, top: int) -> Suggestion:
        """Answer with the tracker as it stood at the filing, which is all that training sees."""
        case, present = evidence.case(report, report.created.timestamp()), second(now.timestamp())
        # Who can fix an old report is a question about today.
        for_fixers = case if now - report.created < _NEW_FOR else replace(case, now=present)
        config = evidence.config  # a section may have been disabled since the training
        duplicates = self.duplicates if config.duplicates.enabled else None
        severity = self.severity if config.severity.enabled else None
        fixers = self.fixers if config.fixers.enabled else None
        return Suggestion(
            report.id,
            duplicates.answer(evidence, case, top, present) if duplicates else (),
            severity.answer(evidence, case, report.severity) if severity else None,
            fixers.answer(evidence, for_fixers, top) if fixers else (),
        )

    def files(self) -> dict[str, bytes]:
        return {_FILE: pack(self)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Model":
        return unpack(files[_FILE], cls)
