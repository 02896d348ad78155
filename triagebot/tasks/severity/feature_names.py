"""The columns that the ELM and its correction are given, in order.

The initial weights depend on the order. The ELM's word columns are hashes, which its
`SparseVectorizer` stores.
"""

from triagebot.features.context import CONTEXT_FEATURES
from triagebot.features.tables import FeatureNames
from triagebot.tasks.severity.rates import RATE_FEATURES, SOURCES
from triagebot.tasks.severity.scale import BAND_NAMES, Scale

DENSE_FEATURES = (*RATE_FEATURES, *CONTEXT_FEATURES)
EMBEDDINGS = ("title_vector", "vector")  # of a `Text`; these blocks follow the named columns
ELM_BAND_FEATURES = tuple(f"elm_{band}" for band in BAND_NAMES)
CORRECTION_CONTEXT = (*DENSE_FEATURES, *ELM_BAND_FEATURES)


def level_feature_names(scale: Scale) -> tuple[str, ...]:
    """Name the correction's features of one candidate level."""
    return (
        *(f"is_level_{n}" for n in range(len(scale.levels))),
        *(f"is_{band}" for band in BAND_NAMES),
        "elm_level",
        "elm_band",
        *(f"{source}_band" for source in SOURCES),
    )


def feature_names(scale: Scale) -> FeatureNames:
    return {
        "severity dense": (*DENSE_FEATURES, *EMBEDDINGS),
        "severity level": level_feature_names(scale),
        "severity context": CORRECTION_CONTEXT,
    }
