"""Joins the candidates that are one bug, though nobody has marked them so.

Without this, each further report of a bug would take its share of the probability from the first.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features import bursts
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.postings import word_weights_of
from triagebot.tasks.duplicates.comparison import (
    Relation,
    Text,
    may_be_related,
    relation,
    same_stack_trace,
    says_enough,
    text_of,
)
from triagebot.tasks.duplicates.hyperparameters import PARAMS

_COPIES = (Relation.COPY, Relation.NEAR_COPY)
_WINDOW = bursts.WINDOW.total_seconds()


@dataclass(frozen=True)
class Candidate:
    """An older report, by its row, and the one that stands for it after people's marks."""

    row: int
    original: int
    probability: float  # uncalibrated
    kind: str = "duplicate"


class Grouping:
    """Compares one report with its candidates, and the candidates with each other."""

    def __init__(self, features: FeatureStore, example: Example, report: Report, now: int) -> None:
        self._features, self._example, self._now = features, example, now
        self._ours = text_of(report)
        self._summary = report.summary
        self._namesakes = features.index.same_summary(report, example.text)
        # These go by the text's digest, so that many copies are read and compared once.
        self._texts: dict[bytes, Text] = {}
        self._relations: dict[bytes, Relation] = {}

    def regrouped(self, ranked: list[Candidate]) -> list[Candidate]:
        """Put copies first, mark siblings, and give each group's probability to its oldest."""
        copies = self._copies(candidate.row for candidate in ranked)
        kinds = {c.original: "sibling" for c in ranked if self._only_looks_alike(c.row)}
        kinds |= {self.original(row): "copy" for row in copies}
        ranked = [replace(c, kind=kinds.get(c.original, c.kind)) for c in ranked]
        if not copies:
            return self._pooled(ranked)
        pooled = sum(c.probability for c in ranked if c.kind == "copy")
        first = Candidate(copies[0], self.original(copies[0]), pooled, "copy")
        return [first, *(c for c in ranked if c.original != first.original)]

    def burst(self, first: Candidate) -> list[int]:
        """Return the other reports of the burst that this one is part of, if there is one."""
        features, near = self._features, self._example.near
        close = near.rows[near.similarity >= PARAMS.trace_similarity]
        recent = np.append(close, self._namesakes).astype(np.int64)
        recent = recent[self._example.text.filed - features.index.filed[recent] <= _WINDOW]
        if len(recent) < bursts.FEWEST - 1:  # as nearly always, so no text need be read
            return []
        alike = {*near.rows[near.similarity >= PARAMS.burst_similarity].tolist()}
        alike.update(filter(self.same_stack_trace, close.tolist()))
        rows = {*self._copies(alike), *self._by_different_people(alike)}
        if not any(first.original in (row, self.original(row)) for row in rows):
            return []
        filed = {row: features.as_filed[row].created for row in rows}
        times = bursts.burst([*filed.values(), self._example.report.created])
        return sorted((row for row in rows if times and filed[row] >= times[0]), key=self._filed)

    def relation(self, row: int) -> Relation:
        digest = self._features.index.source(row)
        if digest not in self._relations:
            worth_reading = may_be_related(self._summary, self._features.as_filed[row].summary)
            found = relation(self._ours, self._text(row)) if worth_reading else Relation.UNKNOWN
            self._relations[digest] = found
        return self._relations[digest]

    def same_stack_trace(self, row: int) -> bool:
        return bool(self._ours.frames) and same_stack_trace(self._ours, self._text(row))

    def original(self, row: int) -> int:
        """Follow people's marks as far as they lead to reports older than this one."""
        index, links = self._features.index, self._features.timeline.links

        def is_older(id: str) -> bool:
            return id in index.rows and index.filed[index.rows[id]] < self._example.text.filed

        id = index.ids[row]
        if not is_older(end := links.original(id, self._now)):
            end = [id, *filter(is_older, links.chain(id, self._now))][-1]
        return index.rows[end]

    def _copies(self, rows: Iterable[int]) -> list[int]:
        """Return the copies of the report: open ones, oldest first, then closed, newest first."""
        namesakes = self._namesakes
        digests = [*map(self._features.index.source, namesakes)]
        read = {*digests[:1], *[*dict.fromkeys(digests)][-PARAMS.max_namesakes :]}
        namesakes = [row for row, digest in zip(namesakes, digests, strict=True) if digest in read]
        found = sorted({*rows, *namesakes}, key=self._filed)
        if not (found := [row for row in found if self.relation(row) in _COPIES]):
            return []
        # In the oldest, the words have not yet become boilerplate by being copied.
        stems, _ = word_weights_of(self._features.index.term_counts.rows[found[0]])
        if not says_enough(self._ours, len(stems)):
            return []
        is_open = self._are_open([*map(self.original, found)])
        return [*np.array(found)[is_open].tolist(), *np.array(found)[~is_open].tolist()[::-1]]

    def _only_looks_alike(self, row: int) -> bool:
        """Two people who both wrote next to nothing have not shown that they mean one bug."""
        found, reporter = self.relation(row), self._features.as_filed[row].reporter
        by_another = reporter != self._example.report.reporter
        return found is Relation.SIBLING or (found in _COPIES and by_another)

    def _pooled(self, ranked: list[Candidate]) -> list[Candidate]:
        weighty = [c for c in ranked if c.probability >= PARAMS.min_pooled and c.kind != "sibling"]
        if len(weighty) < 2:
            return ranked
        is_open = self._are_open([candidate.original for candidate in weighty])
        by_age = sorted(np.array(weighty, object)[is_open], key=lambda c: self._filed(c.original))
        groups: list[list[Candidate]] = []
        for candidate in by_age:
            if group := next((g for g in groups if self._one_bug(g, candidate)), None):
                group.append(candidate)
            else:
                groups.append([candidate])
        changed = {c: replace(c, kind="member") for group in groups for c in group[1:]}
        for first, *rest in groups:
            total = first.probability + sum(member.probability for member in rest)
            changed[first] = replace(first, probability=total)
        return sorted((changed.get(c, c) for c in ranked), key=lambda c: -c.probability)

    def _one_bug(self, group: list[Candidate], newer: Candidate) -> bool:
        (near,) = self._features.neighbours.edges([newer.row])
        alike = near.rows[near.similarity >= PARAMS.group_similarity].tolist()
        reports = self._features.as_filed
        for row in (member.row for member in group if member.row in alike):
            found = relation(self._text(row), self._text(newer.row))
            strangers = reports[row].reporter != reports[newer.row].reporter
            if found in _COPIES or (found is Relation.UNKNOWN and strangers):
                return True
        return False

    def _by_different_people(self, rows: Iterable[int]) -> Iterator[int]:
        """One person's like reports are a series of tasks, or one bug from several sides."""
        seen = {self._example.report.reporter}
        for row in sorted(rows, key=self._filed):
            reporter = self._features.as_filed[row].reporter
            if reporter not in seen and self.relation(row) is Relation.UNKNOWN:
                seen.add(reporter)
                yield row

    def _are_open(self, rows: list[int]) -> Array:
        return self._features.timeline.are_open(np.array(rows), self._example.now)

    def _filed(self, row: int) -> tuple[float, int]:
        return self._features.index.filed[row], row

    def _text(self, row: int) -> Text:
        digest = self._features.index.source(row)
        if digest not in self._texts:
            self._texts[digest] = text_of(self._features.with_description(row))
        return self._texts[digest]
