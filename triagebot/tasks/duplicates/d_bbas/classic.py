"""The 25 pair features that D_BBAS builds on: text overlaps, and comparisons of fields.

After Lazar, Ritchey and Sharif (MSR 2014), whose overlaps are those of TakeLab (SemEval 2012).
"""

from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

import numpy as np

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.context import log_age
from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.tokens import tokens, words

_CHARACTERS = 1000
# A profile holds these sets. The first is kept as the index's terms, whose IDF is known.
_SETS = (
    *("stem", "stem_pair", "stem_triple", "word", "word_pair", "word_triple"),
    *("summary_stem", "summary_letters", "name", "number"),
)
_STEM, _WORD, _NAME, _NUMBER = map(_SETS.index, ("stem", "word", "name", "number"))
_SET_SHIFT = 28
_FIELDS = ("product", "component", "type", "version", "platform", "os")

FEATURES = (
    "classic_information_difference",
    "classic_length_difference",
    "classic_name_overlap",
    "classic_names",
    "classic_number_overlap",
    "classic_numbers",
    "classic_numbers_contained",
    "classic_reports_between",
    "classic_same_component",
    "classic_same_os",
    "classic_same_platform",
    "classic_same_product",
    "classic_same_type",
    "classic_same_version",
    "classic_stem_overlap",
    "classic_stem_pair_overlap",
    "classic_stem_triple_overlap",
    "classic_summary_letters_overlap",
    "classic_summary_stem_overlap",
    "classic_time_between",
    "classic_weighted_cosine",
    "classic_weighted_overlap",
    "classic_word_overlap",
    "classic_word_pair_overlap",
    "classic_word_triple_overlap",
)


def profile(report: Report) -> Array:
    """Return the members of `_SETS` as sorted hashes, with the set's number in the top bits."""
    text = f"{report.summary}\n{report.description or ''}"[:_CHARACTERS]
    spelt, stems = words(text), tokens(text)
    folded = [word.casefold() for word in spelt]
    summary = report.summary[:_CHARACTERS].casefold()
    sets: list[Iterable[str]] = [
        *(_grams(stems, size) for size in (2, 3)),
        *(_grams(folded, size) for size in (1, 2, 3)),
        tokens(report.summary[:_CHARACTERS]),
        _grams(summary, 3),
        (word for word in spelt[1:] if word[0].isupper()),
        (word for word in spelt if word.isdigit()),
    ]
    members = [terms.term(terms.Kind.WORD, stem) for stem in stems]
    for n, texts in enumerate(sets, 1):
        members += [n << _SET_SHIFT | crc32(text.encode()) >> (32 - _SET_SHIFT) for text in texts]
    return np.unique(np.array(members, np.uint32))


def columns(
    features: FeatureStore, example: Example, rows: Array, ours: Array, theirs: Sequence[Array]
) -> dict[str, Array]:
    """Compare `ours`, the example's profile, with those of `rows`. Each column is (rows,)."""
    index = features.index
    older = index.order.older_than(example.text.filed, example.text.row)
    index.term_counts.count_only(older)
    members = np.concatenate([ours, *theirs])
    owners = np.repeat(np.arange(len(rows) + 1), [len(one) for one in (ours, *theirs)])
    sets = members >> _SET_SHIFT
    is_shared = np.append(ours, 0)[np.searchsorted(ours, members)] == members
    information = np.zeros(len(members))
    information[sets == _STEM] = index.term_counts.idf(members[sets == _STEM])

    def totals(weights: Array) -> tuple[Array, Array, Array]:
        """Sum by set: ours, (sets, 1), then theirs and the shared part, each (sets, rows)."""
        cells, size = owners * len(_SETS) + sets, (len(rows) + 1) * len(_SETS)
        whole, shared = (
            np.bincount(cells, w, size).reshape(-1, len(_SETS)).T
            for w in (weights, weights * is_shared)
        )
        return whole[:, :1], whole[:, 1:], shared[:, 1:]

    our, their, shared = totals(np.ones(len(members)))
    our_bits, their_bits, shared_bits = (total[_STEM] for total in totals(information))
    our_mass, their_mass, shared_mass = (total[_STEM] for total in totals(information**2))
    overlaps = zip(_SETS, _ratio(2 * shared, our + their), strict=True)
    as_filed, filed = [features.as_filed[row] for row in rows.tolist()], index.filed[rows]
    times = index.filed[older.rows]
    return {
        **{f"{name}_overlap": overlap for name, overlap in overlaps},
        "weighted_overlap": _ratio(2 * shared_bits, our_bits + their_bits),
        "weighted_cosine": _ratio(shared_mass, np.sqrt(our_mass * their_mass)),
        "length_difference": _difference(our[_WORD], their[_WORD]),
        "information_difference": _difference(our_bits, their_bits),
        "names": np.log1p(our[_NAME] + their[_NAME]),
        "numbers": np.log1p(our[_NUMBER] + their[_NUMBER]),
        "numbers_contained": shared[_NUMBER] == np.minimum(our[_NUMBER], their[_NUMBER]),
        **{
            f"same_{field}": np.array(
                [getattr(r, field) == getattr(example.report, field) for r in as_filed]
            )
            for field in _FIELDS
        },
        "time_between": log_age(example.text.filed - filed),
        "reports_between": np.log1p(len(times) - np.searchsorted(times, filed, side="right")),
    }


def _grams(items: Sequence[str], size: int) -> Iterator[str]:
    return (" ".join(items[n : n + size]) for n in range(len(items) - size + 1))


def _ratio(part: Array, whole: Array) -> Array:
    ratio: Array = part / np.maximum(whole, 1e-9)
    return ratio


def _difference(ours: Array, theirs: Array) -> Array:
    return _ratio(np.abs(ours - theirs), np.maximum(ours, theirs))
