"""Why a level is predicted."""

from itertools import filterfalse

from triagebot.features.store import Example, FeatureStore
from triagebot.features.text import terms
from triagebot.features.text.tokens import spellings
from triagebot.storage.predictions import Reason
from triagebot.tasks.severity.elm import Elm
from triagebot.tasks.severity.inputs import SeverityFeaturizer
from triagebot.tasks.severity.rates import levels_nearby

_SIMILAR = 10
_WORDS_SHOWN = 3
_TELLING = 0.01  # of the ELM's output


def reasons(
    features: FeatureStore, example: Example, featurizer: SeverityFeaturizer, elm: Elm, level: str
) -> tuple[Reason, ...]:
    scale, vectorizer = featurizer.scale, featurizer.vectorizer
    found = []
    similar = example.near.similar(_SIMILAR)
    alike = similar[levels_nearby(features, example)[similar] == features.timeline.levels[level]]
    if len(alike) >= 2:
        text = f"{len(alike)} of the {len(similar)} most similar reports are {level}, such as"
        ids = tuple(features.index.ids[row] for row in example.near.rows[alike[:2]])
        found.append(Reason(text, ids, uncounted=f"similar reports are {level}, such as"))
    row = vectorizer.transform([example.report], [example.text.term_counts])
    word_weights = elm.output_weights[len(elm.output_weights) - len(vectorizer.keys) :]
    pushes = row.data * word_weights[row.indices, scale.index(level)]
    push = dict(zip(vectorizer.keys[row.indices].tolist(), pushes.tolist(), strict=True))
    text = f"{example.report.summary} {(example.report.description or '')[:1000]}"
    by_word = {w: push.get(terms.term(terms.Kind.WORD, s), 0) for s, w in spellings(text).items()}
    words = sorted(filterfalse(str.isdigit, by_word), key=lambda word: -by_word[word])[
        :_WORDS_SHOWN
    ]
    if quoted := ", ".join(f'"{word}"' for word in words if by_word[word] >= _TELLING):
        pointed = f"pointed to {level} in earlier reports"
        return (*found, Reason(f"{quoted} {pointed}", plain=f"its wording {pointed}"))
    return (*found, Reason("judged from its wording, reporter and component together"))
