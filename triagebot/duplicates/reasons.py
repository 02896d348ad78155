"""Why two reports look like one."""

import numpy as np

from triagebot.duplicates.pairs import Pairs
from triagebot.evidence.cases import Case, Evidence
from triagebot.suggestion import Reason
from triagebot.text import terms
from triagebot.text.terms import Kind
from triagebot.text.tokens import spellings

_WORDS_SHOWN = 3
_TELLING = 2.0  # in rarity: held by at most one report in seven


def reasons(evidence: Evidence, case: Case, pairs: Pairs, n: int) -> tuple[Reason, ...]:
    """For candidate number `n`."""
    feature = {name: values[n] for name, values in pairs.features.items()}
    if feature["same summary"]:
        text = "the same summary"
    elif feature["code cosine"] > 0.8 and feature["code rare"] > 0.1:
        text = "the same uncommon error or stack trace"
    elif shared := _telling_words(evidence, case, pairs.rows[n]):
        text = "both mention " + ", ".join(f'"{word}"' for word in shared)
    else:
        text = "close in meaning" if feature.get("meaning", 0) > 0.5 else "only loosely alike"
    if feature["same reporter"]:
        text += "; the same reporter"
    return (Reason(text),)


def _telling_words(evidence: Evidence, case: Case, row: int) -> list[str]:
    """The rarest words that both use, preferring the summary's."""
    bags = evidence.library.bags
    theirs = set(terms.ids(bags.rows[row]).tolist())
    weight: dict[str, float] = {}
    for text, boost in (case.report.summary, 3), ((case.report.description or "")[:1000], 0):
        for stem, word in spellings(text).items():
            id = terms.term(Kind.WORD, stem)
            if id in theirs and len(word) > 1 and not word.isdigit():
                rarity = float(bags.rarity(np.array([id]))[0])
                if rarity > _TELLING and word.lower() not in map(str.lower, weight):
                    weight[word] = rarity + boost
    return sorted(weight, key=lambda word: -weight[word])[:_WORDS_SHOWN]
