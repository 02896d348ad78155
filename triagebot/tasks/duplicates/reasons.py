"""Why two reports look like one."""

from functools import lru_cache

import numpy as np

from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.corpus_index import CorpusIndex
from triagebot.features.text.tokens import spellings
from triagebot.storage.predictions import Reason
from triagebot.tasks.duplicates.comparison import Relation
from triagebot.tasks.duplicates.grouping import Candidate, Grouping
from triagebot.tasks.duplicates.hyperparameters import PARAMS

_WORDS_SHOWN = 3
_TELLING = 2.0  # in IDF: held by at most one report in seven
_UNCOMMON_LINE = 5  # older reports that hold it, at most
_MANY_LINES = 4
_CLOSE = 0.5  # cosine of the sentence vectors
_COPIED = {Relation.COPY: "the same text", Relation.NEAR_COPY: "nearly the same text"}


def reasons(
    features: FeatureStore, example: Example, grouping: Grouping, candidate: Candidate
) -> tuple[Reason, ...]:
    """Name the report that matched first, where people have marked it as a duplicate of another."""
    fact = _fact(grouping, candidate)
    if candidate.row == candidate.original:
        return (Reason(fact) if fact else _likeness(features, example, candidate.row),)
    lead = f"{fact} as its duplicate" if fact else "it resembles the duplicate"
    through = Reason(lead, (features.index.ids[candidate.row],))
    return through, _likeness(features, example, candidate.original)


def _fact(grouping: Grouping, candidate: Candidate) -> str | None:
    if candidate.kind == "copy" and (text := _COPIED.get(grouping.relation(candidate.row))):
        return text
    worth_reading = candidate.probability >= PARAMS.min_pooled
    same_trace = worth_reading and grouping.same_stack_trace(candidate.row)
    return "the same stack trace" if same_trace else None


def _likeness(features: FeatureStore, example: Example, row: int) -> Reason:
    index, other = features.index, features.as_filed[row]
    index.count_before(example.text)
    lines = np.intersect1d(terms.ids(example.text.lines), terms.ids(index.lines.rows[row]))
    uncommon = np.count_nonzero(index.lines.doc_freq(lines) <= _UNCOMMON_LINE)
    plain = None
    if other.summary and other.summary == example.report.summary:
        text, plain = "the same summary", "they are worded alike"
    elif uncommon >= _MANY_LINES:
        text = f"their descriptions share {uncommon} uncommon lines"
    elif shared := _telling_words(index, example, row):
        text = "both mention " + ", ".join(f'"{word}"' for word in shared)
        plain = "they share uncommon words" if len(shared) > 1 else "they share an uncommon word"
    elif index.vectors[row] @ example.text.vector > _CLOSE:
        text = "close in meaning"
    else:
        text = "only loosely alike"
    same = "; the same reporter" * bool(
        other.reporter and other.reporter == example.report.reporter
    )
    return Reason(text + same, plain=plain and plain + same)


def _telling_words(index: CorpusIndex, example: Example, row: int) -> list[str]:
    """Return the rarest words that both use, preferring the summary's."""
    words = _words(example.report.summary, (example.report.description or "")[:1000])
    shared = words.keys() & set(terms.ids(index.term_counts.rows[row]).tolist())
    idfs = index.term_counts.idf(np.fromiter(shared, np.intp)).tolist()
    weight = {
        words[id][0]: idf + words[id][1]
        for id, idf in zip(shared, idfs, strict=True)
        if idf > _TELLING
    }
    return sorted(weight, key=lambda word: (-weight[word], word))[:_WORDS_SHOWN]


@lru_cache(maxsize=1)  # every candidate asks
def _words(summary: str, description: str) -> dict[int, tuple[str, int]]:
    """Map each term to its spelling, and to a bonus for being in the summary."""
    return {
        terms.term(terms.Kind.WORD, stem): (word, boost)
        for text, boost in ((description, 0), (summary, 3))
        for stem, word in spellings(text).items()
        if len(word) > 1 and not word.isdigit()
    }
