"""Why a place is suggested."""

from collections.abc import Iterator, Sequence

import numpy as np

from triagebot.features.context import recent
from triagebot.features.event_logs import ROW
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.timeline import Scope
from triagebot.storage.predictions import Reason

_SIMILAR = 10
_LATEST = 50


def reasons(
    features: FeatureStore, example: Example, codes: Sequence[int]
) -> Iterator[tuple[Reason, ...]]:
    """Yield for each place: its similar reports, its name in the summary, and then a count."""
    timeline, report = features.timeline, example.report
    present = timeline.places.code(report.product, report.component)
    similar = example.near.rows[example.near.similar(_SIMILAR)]
    theirs, filed = timeline.places_at(similar, example.now), timeline.filed_places(similar)
    words, owners = timeline.places.words()
    in_summary = features.index.term_counts.among(
        words + (terms.Kind.TITLE << terms.HASH_BITS), terms.ids(example.text.term_counts)
    )
    named = set(owners.tolist()) - set(owners[~in_summary].tolist())
    groups = {Scope.REPORTER: "by this reporter", Scope.PRODUCT: "in this product"}
    if present:
        groups = {Scope.COMPONENT: "filed in this component", **groups}
    latest = {
        which: timeline.places_at(
            recent(features, example, scope, EventType.PLACED, _LATEST)[:, ROW], example.now
        ).tolist()
        for scope, which in groups.items()
        if report.reporter or scope != Scope.REPORTER
    }
    for code in codes:
        found = []
        there = theirs == code
        moved = there & (filed != code)
        if there.any():
            text = "people moved there the similar" if moved.any() else "it holds the similar"
            rows = similar[np.flatnonzero(moved if moved.any() else there)[:2]]
            found.append(Reason(text, tuple(features.index.ids[row] for row in rows)))
        if code in named:
            found.append(Reason("the summary names it"))
        yield *found, _count(code, latest, is_present=code == present)


def _count(code: int, latest: dict[str, list[int]], *, is_present: bool) -> Reason:
    for which, places in latest.items():
        if count := places.count(code):
            verb = "is" if count == 1 else "are"
            text = f"{count} of the last {len(places)} reports {which} {verb} there"
            return Reason(text, uncounted=f"recent reports {which} have ended up there")
    return Reason("the report is there now" if is_present else "no recent report like it is there")
