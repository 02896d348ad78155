"""The report graph, and the GCN's prediction of who will fix a report in it."""

from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy import sparse

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.event_logs import SUBJECT
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text.corpus_index import LEARNING_SPAN, Text
from triagebot.features.text.neighbours import NeighbourList
from triagebot.features.timeline import TYPE, second
from triagebot.ml.sparse_features import SparseVectorizer
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.fixers.base_models import BaseModelScores, shared_classes
from triagebot.tasks.fixers.gcn import Gcn
from triagebot.tasks.fixers.hyperparameters import PARAMS
from triagebot.tasks.fixers.receptive_field import Graph
from triagebot.tasks.fixers.threshold_graph import ThresholdGraph

_GCN = PARAMS.gcn


class GraphModel(Struct, frozen=True):
    """Predicts fixers with a GCN over the report graph, as a base model for the ranker."""

    people: tuple[str, ...]
    vectorizer: SparseVectorizer
    threshold: ThresholdGraph | None
    gcn: Gcn
    base_rates: np.ndarray  # (people,), the mean probability on recent reports

    @classmethod
    def fit(
        cls, data: TrainingSet, positions: Array, threshold: ThresholdGraph | None = None
    ) -> tuple["GraphModel", list[BaseModelScores]]:
        """Return the model, and out-of-fold scores for the examples at `positions`.

        The GCN is trained in rounds on an expanding window, so that the ranker is stacked on scores
        as good as those of new reports. Each round's classes are the people who had fixed something
        by then. Without a `threshold`, a report's edges go to its nearest neighbours.
        """
        features = data.features
        start = max(0, positions[0] - _GCN.max_examples)
        examples = data.examples[start:]
        vectorizer = SparseVectorizer.fit(
            [c.report for c in examples], [c.text.term_counts for c in examples]
        )
        graph = _graph(features, examples, vectorizer, threshold)
        gcn = Gcn.untrained(graph, _GCN.width, 0)
        people: tuple[str, ...] = ()
        out_of_fold = []
        for n, part in enumerate([*np.array_split(positions, _GCN.rounds), positions[:0]]):
            end = part[0] if len(part) else len(data.examples)
            now = data.filed[end] if len(part) else data.now
            earlier, people = people, _busiest(data, np.arange(start, end), now)
            gcn = gcn.with_classes(len(people), *shared_classes(earlier, people))
            known = np.arange(max(start, end - _GCN.max_examples), end)
            credit = _credit(data, known, people, now)
            credit *= data.recency(known, _GCN.half_life)[:, None]
            if (labelled := credit.any(axis=1)).any():
                nodes, epochs = (
                    known[labelled] - start,
                    _GCN.later_epochs if n else _GCN.first_epochs,
                )
                gcn = gcn.trained(
                    graph,
                    nodes,
                    credit[labelled],
                    epochs=epochs,
                    rate=_GCN.learning_rate,
                    dropout=_GCN.dropout,
                    decay=_GCN.weight_decay,
                )
            base_rates = gcn.probabilities(graph, known[-_GCN.base_rate_examples :] - start).mean(
                axis=0
            )
            if len(part):
                rows = gcn.probabilities(graph, part - start)
                out_of_fold += [BaseModelScores(people, row, base_rates) for row in rows]
        return cls(people, vectorizer, threshold, gcn, base_rates), out_of_fold

    def predict(self, features: FeatureStore, example: Example) -> BaseModelScores:
        """Score a new report, which joins the graph without any training."""
        graph = _graph(features, [example], self.vectorizer, self.threshold)
        return BaseModelScores(
            self.people, self.gcn.probabilities(graph, np.array([0]))[0], self.base_rates
        )


def _graph(
    features: FeatureStore,
    examples: Sequence[Example],
    vectorizer: SparseVectorizer,
    threshold: ThresholdGraph | None,
) -> Graph:
    """Build a graph whose first nodes are the examples. Edges point only at older reports."""
    node = {example.text.row: n for n, example in enumerate(examples)}
    reports, texts = (
        [example.report for example in examples],
        [example.text for example in examples],
    )
    nears = [example.near for example in examples]
    sources, targets, weights = [], [], []
    for n, near in enumerate(nears):  # the list grows by the examples' own neighbours
        rows, row_weights = _edges(features, reports[n], texts[n], near, threshold)
        for row in rows:
            if node.setdefault(row, len(node)) == len(reports):
                reports.append(features.as_filed[row])
                texts.append(features.index.text(row))
        sources += [n] * len(row_weights)
        targets += [n, *(node[row] for row in rows)]
        weights += row_weights.tolist()
        if n == len(examples) - 1:
            nears += _second_step(features, examples[-1], list(node)[len(examples) :])
    return Graph(
        sparse.csr_array((weights, (sources, targets)), (len(node), len(node)), dtype=np.float32),
        vectorizer.transform(reports, [text.term_counts for text in texts]),
        np.array([text.vector for text in texts]),
    )


def _second_step(features: FeatureStore, newest: Example, rows: list[int]) -> list[NeighbourList]:
    """Around a report from before the learning span no edges are stored, and none are sought.

    That would take a search for each neighbour, on behalf of a model that knows today's people.
    """
    index = features.index
    older = index.order.older_than(newest.text.filed, newest.text.row)
    if len(index.order.rows) - older.size <= LEARNING_SPAN:
        return features.neighbours.edges(rows)
    return [NeighbourList(np.zeros(0, np.int64), np.zeros(0, np.float32))] * len(rows)


def _edges(
    features: FeatureStore,
    report: Report,
    text: Text,
    near: NeighbourList,
    threshold: ThresholdGraph | None,
) -> tuple[list[int], Array]:
    """Return the rows that a report points at, and the normalised weights, self-loop first."""
    # Reports from further back have no stored edges, and their fixers have mostly left.
    index = features.index
    older = index.order.older_than(text.filed, text.row).rows
    if len(older) > LEARNING_SPAN:
        recent = index.filed[near.rows] >= index.filed[older[-LEARNING_SPAN]]
        near = NeighbourList(near.rows[recent], near.similarity[recent])
    if threshold:
        rows, strength = threshold.edges(features, report, text.term_counts, near)
    else:
        rows, strength = near.rows[: _GCN.degree], near.similarity[: _GCN.degree] ** 2 + 1e-6
        strength *= _GCN.neighbours_weight / (strength.sum() or 1)
    return rows.tolist(), np.append(1, strength) / (1 + strength.sum())


def _busiest(data: TrainingSet, positions: Array, now: float) -> tuple[str, ...]:
    """Return the people who had fixed most of these examples by `now`, favouring recent ones."""
    timeline = data.features.timeline
    rows = np.array([data.examples[n].text.row for n in positions], np.int64)
    events, owners = timeline.events(rows, second(now))
    fixed = events[:, TYPE] == EventType.FIXED
    last_fixer = dict(zip(owners[fixed].tolist(), events[fixed, SUBJECT].tolist(), strict=True))
    weight: dict[str, float] = {}
    for n, code in last_fixer.items():
        if (name := timeline.people.names[code]) and name not in data.not_people:
            weight[name] = weight.get(name, 0) + 2 ** (n / _GCN.max_examples)
    return tuple(sorted(weight, key=lambda name: -weight[name])[: _GCN.max_people])


def _credit(data: TrainingSet, positions: Array, people: Sequence[str], now: float) -> Array:
    """Return soft labels, (examples, people): each one's strongest part as known at `now`."""
    timeline = data.features.timeline
    codes = [timeline.person(name) for name in people]
    column = np.full(len(timeline.people), -1)
    column[codes] = np.arange(len(people))
    rows = np.array([data.examples[n].text.row for n in positions], np.int64)
    events, owners = timeline.events(rows, second(now))
    credit = np.zeros((len(rows), len(people) + 1), np.float32)
    for event_type, worth in reversed(_GCN.credit.items()):
        chosen = events[:, TYPE] == event_type
        credit[owners[chosen], column[events[chosen, SUBJECT]]] = worth
    return credit[:, :-1]
