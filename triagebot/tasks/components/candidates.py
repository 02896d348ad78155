"""The places where a report might end up, and the evidence on each."""

from dataclasses import dataclass

import numpy as np

from triagebot.arrays import Array, best
from triagebot.features.context import recent, record_of
from triagebot.features.event_logs import ROW
from triagebot.features.place_index import NOWHERE
from triagebot.features.store import Example, FeatureStore
from triagebot.features.tables import feature_table, named
from triagebot.features.text import terms
from triagebot.features.timeline import Scope
from triagebot.ml.ranker import CandidateList
from triagebot.tasks.components.feature_names import (
    CANDIDATE_FEATURES,
    LOGS,
    NAME_MATCHES,
    PRODUCT_VOTES,
    RECORDED,
    REPORT_FEATURES,
    VOTES,
)
from triagebot.tasks.components.hyperparameters import PARAMS
from triagebot.tasks.components.labels import is_several
from triagebot.tasks.components.votes import count_votes

_FLOOR = 0.002  # a share below this is as good as none
_PRIOR = np.array([PARAMS.prior.get(vote, 0) for vote in VOTES])
_BY_PRODUCT = [VOTES.index(vote) for vote in PRODUCT_VOTES]
_CLASSIFIER = VOTES.index("classifier")
_BASELINE = [VOTES.index("component_200d"), VOTES.index("product_200d")]
_TOTALS = [f"{vote}_total" for vote in VOTES]
_PRESENT = [f"{vote}_present" for vote in VOTES]


@dataclass(frozen=True)
class Candidates:
    """A shortlist of places. If the report has a component, that comes first."""

    codes: Array
    has_component: bool
    by_counts: Array  # their shares of the reports filed in the same way: the simple baseline
    candidate_list: CandidateList


def candidates_for(
    features: FeatureStore,
    example: Example,
    classifier: tuple[Array, Array],
    open_places: Array | None = None,
) -> Candidates:
    """Shortlist places, and compute their features.

    `classifier` holds the codes of the classifier's places, and its probability for each. If
    `open_places` is given, the present place is the only candidate that need not be among them.
    """
    report, places = example.report, features.timeline.places
    present = places.code(report.product, report.component)
    votes = count_votes(features, example, np.bincount(*classifier, len(places)))
    totals = votes.sum(axis=1)
    shares = votes / (totals[:, None] + 0.3)
    same_product = places.products == places.product(report.product)

    # The classifier alone does not show that a place exists: its reports may have been purged.
    allowed = votes[:_CLASSIFIER].sum(axis=0) > 0
    if open_places is not None:
        allowed = (allowed | same_product) & (np.bincount(open_places, None, len(places)) > 0)
    allowed[NOWHERE] = False
    matches = _name_matches(features, example)
    prior = _PRIOR @ shares + PARAMS.name_weight * matches[0] ** 2 * same_product + 1e-4
    codes = _shortlist(features, example, prior * allowed, present)
    prior = prior[codes] / (prior[codes].sum() + 0.05)
    if present:
        prior = (1 - PARAMS.stays) * prior + PARAMS.stays * (codes == present)

    in_product = shares[_BY_PRODUCT] @ (places.products[:, None] == places.products[codes])
    name = (report.component or "").casefold()
    columns = {
        **named(VOTES, np.log(shares[:, codes].T + _FLOOR)),
        **named([f"{vote}_product" for vote in PRODUCT_VOTES], np.log(in_product.T + _FLOOR)),
        **named(NAME_MATCHES, matches[:, codes].T),
        "prior": np.log(prior),
        "is_present": codes == present,
        "same_product": same_product[codes],
        "same_name": np.array([str(places.names[c][1]).casefold() == name for c in codes.tolist()]),
    }
    context = {
        "has_component": bool(present),
        "word_count": np.log1p(len(example.text.term_counts)),
        "neighbour_similarity": example.near.similarity.max(initial=0),
        **named(_TOTALS, np.log1p(totals)),
        **named(_PRESENT, np.log(shares[:, present] + _FLOOR)),
        **_reporter_record(features, example),
    }
    candidate_list = CandidateList(
        feature_table(CANDIDATE_FEATURES, columns),
        feature_table(REPORT_FEATURES, context),
        np.log(prior) + 3,
    )
    by_counts = np.array([1, 0.01]) @ shares[_BASELINE][:, codes]
    return Candidates(codes, bool(present), by_counts, candidate_list)


def _name_matches(features: FeatureStore, example: Example) -> Array:
    """Return the `NAME_MATCHES` of all places: how much of each one's name the report holds."""
    size, counts = len(features.timeline.places), features.index.term_counts
    words, owners = features.timeline.places.words()
    counts.count_only(features.index.order.older_than(example.text.filed, example.text.row))
    idf, held = counts.idf(words), terms.ids(example.text.term_counts)
    in_summary = counts.among(words + (terms.Kind.TITLE << terms.HASH_BITS), held)
    in_text = counts.among(words, held)
    found = np.array([np.bincount(owners, idf * mask, size) for mask in (in_summary, in_text)])
    return np.vstack([found / (np.bincount(owners, idf, size) + 1e-6), np.log1p(found)])


def _shortlist(features: FeatureStore, example: Example, priority: Array, present: int) -> Array:
    """Ties go by name, never by code: codes depend on what else the history holds."""
    names = features.timeline.places.names
    priority[present] = 0
    codes = np.flatnonzero(priority)
    codes = codes[best(priority[codes], 2 * PARAMS.candidates)]
    rounded = dict(zip(codes.tolist(), np.log(priority[codes]).round(4).tolist(), strict=True))
    ranked = sorted(rounded, key=lambda code: (-rounded[code], str(names[code])))
    single = [code for code in ranked if not is_several(features.timeline, code, example.now)]
    return np.array(([present] * bool(present) + single)[: PARAMS.candidates], np.int64)


def _reporter_record(features: FeatureStore, example: Example) -> dict[str, float]:
    """Those who know the project file in the right place."""
    timeline, reporter = features.timeline, example.scopes[Scope.REPORTER]
    rows = recent(features, example, *LOGS["reporter"])[:, ROW]
    moved = np.count_nonzero(timeline.places_at(rows, example.now) != timeline.filed_places(rows))
    record = {"reporter_move_rate": float(np.log((moved + 0.4) / (len(rows) + 2)))}
    for event in RECORDED:
        count = len(record_of(features, example, reporter, event))
        record[f"reporter_{event.name.lower()}_count"] = float(np.log1p(count))
    return record
