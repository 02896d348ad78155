"""MSDBT's prediction of who will fix a report, from its words and its component's last fixers."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.context import recent
from triagebot.features.event_logs import SUBJECT
from triagebot.features.events import EventType
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.tokens import tokens
from triagebot.features.timeline import Scope
from triagebot.ml.training_set import TrainingSet
from triagebot.tasks.fixers.base_models import BaseModelScores, shared_classes
from triagebot.tasks.fixers.msdbt.presets import PRESETS, Preset
from triagebot.tasks.fixers.settings import FixerSettings

if TYPE_CHECKING:
    from triagebot.tasks.fixers.msdbt.network import Network

ROUNDS = 3
_FEWEST_FIXES = 10
_MOST_PEOPLE = 400
_MOST_EARLIER = 4000  # fixes from before the first out-of-fold prediction
_HALF_LIFE = 6000
_FEWEST_DRAWS = 640


class MsdbtModel(Struct, frozen=True, dict=True):
    """Stores MSDBT's word vectors and weights, and loads torch only to run them."""

    preset: Preset
    people: tuple[str, ...]
    keys: np.ndarray  # the hashed stems that have a vector, sorted
    word_vectors: np.ndarray
    weights: dict[str, np.ndarray]

    @classmethod
    def fit(cls, data: TrainingSet, positions: Array) -> tuple["MsdbtModel", list[BaseModelScores]]:
        """Return the model, and out-of-fold scores for the examples at `positions`.

        It is trained in rounds on an expanding window. Each round's classes are the people who had
        fixed enough by then.
        """
        import torch

        from triagebot.tasks.fixers.msdbt.network import Network

        features, preset = data.features, PRESETS[data.config.get(FixerSettings).msdbt]
        names = [data.outcomes.fixer(report) for report in data.final]
        fixed = np.flatnonzero([name is not None for name in names])
        start = max(0, int(np.searchsorted(fixed, positions[0])) - _MOST_EARLIER)
        used = np.union1d(fixed[start:], positions)
        examples = [data.examples[n] for n in used]
        texts = [
            _stems(features.with_description(example.text.row), preset) for example in examples
        ]
        model = cls(preset, (), *_word2vec(texts, preset.width), {})
        closed = np.array([_closed(data.final[n]) for n in used])

        out_of_fold, seen, random = [], 0, np.random.default_rng(0)
        with torch.random.fork_rng():
            torch.manual_seed(0)
            network = Network(preset, model.word_vectors, 1)  # torch wants at least one class
            for part in [*np.array_split(positions, min(ROUNDS, len(positions))), positions[:0]]:
                past = np.ones(len(used), bool)
                if len(part):
                    past = (used < part[0]) & (closed < data.filed[part[0]])
                people = _regulars([name for n in used[past] if (name := names[n])])
                if not people:
                    out_of_fold += [BaseModelScores((), np.zeros(0))] * len(part)
                    continue
                network = network.with_people(len(people), *shared_classes(model.people, people))
                model = replace(model, people=people)
                sequences = model._sequences(features, examples, texts)
                number: dict[str | None, int] = {name: n for n, name in enumerate(people)}
                fixers = np.array([number.get(names[n], -1) for n in used])
                known = np.flatnonzero(past & (fixers >= 0))
                if len(known) != seen:
                    weight = data.recency(used[known], _HALF_LIFE).astype(float)
                    draws = max(_FEWEST_DRAWS, preset.epochs * (len(known) - seen))
                    drawn = random.choice(known, draws, p=weight / weight.sum())
                    network.learn(sequences, fixers, drawn)
                    seen = len(known)
                if len(part):
                    rows = network.probabilities(sequences[np.searchsorted(used, part)])
                    out_of_fold += [BaseModelScores(people, row) for row in rows]
        weights = {name: weight.numpy() for name, weight in network.state_dict().items()}
        return replace(model, weights=weights), out_of_fold

    def predict(self, features: FeatureStore, example: Example) -> BaseModelScores:
        is_whole = example.report.description is not None or not len(example.text.lines)
        report = example.report if is_whole else features.with_description(example.text.row)
        sequences = self._sequences(features, [example], [_stems(report, self.preset)])
        return BaseModelScores(self.people, self._network.probabilities(sequences)[0])

    @cached_property
    def _network(self) -> "Network":
        import torch

        from triagebot.tasks.fixers.msdbt.network import Network

        network = Network(self.preset, self.word_vectors, len(self.people))
        network.load_state_dict({name: torch.from_numpy(w) for name, w in self.weights.items()})
        return network

    def _sequences(
        self, features: FeatureStore, examples: Sequence[Example], texts: Sequence[list[int]]
    ) -> Array:
        """Return (examples, tokens + community): known words, then the component's last fixers."""
        preset = self.preset
        number = {features.timeline.person(name): n for n, name in enumerate(self.people, 1)}
        sequences = np.zeros((len(examples), preset.tokens + preset.community), np.int64)
        for sequence, example, text in zip(sequences, examples, texts, strict=True):
            places = np.searchsorted(self.keys, text)
            words = places[places < np.searchsorted(self.keys, text, side="right")] + 1
            sequence[: len(words)] = words
            fixes = recent(
                features, example, Scope.COMPONENT, EventType.FIXED, 5 * preset.community
            )
            community = [number[code] for code in fixes[:, SUBJECT].tolist() if code in number]
            community = community[-preset.community :]
            sequence[len(sequence) - len(community) :] = community
        return sequences


def _regulars(fixers: list[str]) -> tuple[str, ...]:
    busiest = Counter(fixers).most_common(_MOST_PEOPLE)
    return tuple(name for name, fixes in busiest if fixes >= min(_FEWEST_FIXES, busiest[0][1]))


def _closed(report: Report) -> float:
    return (report.resolved or report.created).timestamp()


def _stems(report: Report, preset: Preset) -> list[int]:
    text = f"{report.summary}\n{report.description or ''}"[: 15 * preset.tokens]
    return [terms.term(terms.Kind.WORD, stem) for stem in tokens(text)[: preset.tokens]]


def _word2vec(texts: Sequence[list[int]], width: int) -> tuple[Array, Array]:
    """Return the stems that recur, and their standardised skip-gram vectors, (stems, width)."""
    from gensim.models import Word2Vec

    sentences = [[*map(str, text)] for text in texts]
    model = Word2Vec(vector_size=width, sg=1, min_count=3, workers=1, seed=0)  # more workers race
    model.build_vocab(sentences)
    keys = np.array([*map(int, model.wv.index_to_key)], np.int64)
    if not len(keys):
        return keys, model.wv.vectors
    model.train(sentences, total_examples=len(sentences), epochs=8)
    vectors = model.wv.vectors[np.argsort(keys)]
    return np.sort(keys), (vectors - vectors.mean(axis=0)) / (vectors.std(axis=0) + 1e-6)
