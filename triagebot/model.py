"""The three models as one: trained together, stored together, asked together."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from msgspec import Struct

from adapters.report import Report
from triagebot.arrays import pack, unpack
from triagebot.card import ModelCard, Question, features_of
from triagebot.duplicates.model import DuplicateModel
from triagebot.evidence.cases import Evidence
from triagebot.evidence.timeline import second
from triagebot.fixers.model import FixerModel
from triagebot.learning.aside import aside
from triagebot.learning.lesson import Learnt, Lesson
from triagebot.severity.model import SeverityModel
from triagebot.suggestion import Suggestion

_FILE = "model.msgpack"
_WORTH_TWO_CORES = 3000
_NEW_FOR = timedelta(days=1)


class Model(Struct, frozen=True):
    duplicates: DuplicateModel
    severity: SeverityModel | None
    fixers: FixerModel

    @classmethod
    def fit(cls, evidence: Evidence, now: datetime) -> tuple["Model", ModelCard]:
        import torch  # once, before the fork

        torch.set_num_threads(1)  # in case it was loaded before the engine set its limit
        lesson = Lesson(evidence, now.timestamp())
        # D_BBAS's signals read descriptions from the history, which a fork must not.
        worthwhile = len(lesson.cases) > _WORTH_TWO_CORES and not evidence.config.duplicates.signals
        with aside(partial(DuplicateModel.fit, lesson), worthwhile=worthwhile) as fitted:
            severity = SeverityModel.fit(lesson)
            fixers = FixerModel.fit(lesson)
            duplicates = fitted()
        learnt: dict[Question, Learnt[object]] = {
            "duplicates": duplicates,
            "severity": severity,
            "fixers": fixers,
        }
        filed = [report.created for report in evidence.born.values()]
        card = ModelCard(
            features=features_of(evidence.config),
            trained=now,
            reports=len(filed),
            first_report=min(filed, default=None),
            last_report=max(filed, default=None),
            settings=evidence.config.model_dump(mode="json", include={"encoder", *learnt}),
            scores={question: one.score for question, one in learnt.items() if one.score},
            cutoffs={claim: c for one in learnt.values() for claim, c in one.cutoffs.items()},
            limits={question: one.limit for question, one in learnt.items() if one.limit},
            not_people=lesson.not_people,
        )
        return cls(duplicates.model, severity.model, fixers.model), card

    def suggest(self, evidence: Evidence, report: Report, now: datetime, top: int) -> Suggestion:
        """Answer with the tracker as it stood at the filing, which is all that training sees."""
        case, present = evidence.case(report, report.created.timestamp()), second(now.timestamp())
        # Who can fix an old report is a question about today.
        for_fixers = case if now - report.created < _NEW_FOR else replace(case, now=present)
        return Suggestion(
            report.id,
            self.duplicates.answer(evidence, case, top, present),
            self.severity.answer(evidence, case, report.severity) if self.severity else None,
            self.fixers.answer(evidence, for_fixers, top),
        )

    def files(self) -> dict[str, bytes]:
        return {_FILE: pack(self)}

    @classmethod
    def from_files(cls, files: Mapping[str, bytes]) -> "Model":
        return unpack(files[_FILE], cls)
