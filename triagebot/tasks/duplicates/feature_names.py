"""The columns that the duplicate ranker is given, in order.

The order has no meaning, but the initial weights depend on it. "Our" is the new report, and
"their" the candidate.
"""

from triagebot.features.context import CONTEXT_FEATURES
from triagebot.features.tables import FeatureNames
from triagebot.tasks.duplicates.d_bbas import SIGNAL_FEATURES, Signals

_ENCODER = "embedding_"  # a feature with this in its name needs the sentence encoder
PAIR_FEATURES = (
    "age",
    "assigned",
    *SIGNAL_FEATURES["classic"],
    "closed_for",
    "discussion",
    *SIGNAL_FEATURES["doc2vec"],
    "duplicate",
    "fixed",
    "followed_up",
    "group_best",
    "group_here",
    "line_cosine",
    "line_of_ours",
    "line_of_theirs",
    "line_rare",
    "line_shared",
    "embedding_cosine",
    "embedding_cosine_above_tenth",
    "embedding_cosine_below_best",
    "mentioned",
    "moved_to_ours",
    "embedding_nearest_older",
    "embedding_nearest_other",
    "open",
    "our_rarest_unused",
    "our_title_embedding_cosine",
    "our_title_unused",
    "centred_embedding_cosine",
    "centred_title_embedding_cosine",
    "quiet_for",
    "rank",
    "reporter_took_part",
    "same_component",
    "same_os",
    "same_product",
    "same_reporter",
    "same_sitting",
    "same_summary",
    "same_version",
    *SIGNAL_FEATURES["siamese"],
    "similarity",
    "similarity_above_tenth",
    "similarity_below_best",
    "their_length",
    "their_rarest_unused",
    "their_reporter_fixes",
    "their_title_length",
    "their_title_embedding_cosine",
    "their_title_unused",
    "times_repeated",
    "title_cosine",
    "title_cosine_above_tenth",
    "title_cosine_below_best",
    "title_embedding_cosine",
    "title_embedding_cosine_above_tenth",
    "title_embedding_cosine_below_best",
    "title_of_ours",
    "title_of_theirs",
    "title_rare",
    "title_shared",
    "word_cosine",
    "word_cosine_above_tenth",
    "word_cosine_below_best",
    "word_of_ours",
    "word_of_theirs",
    "word_rare",
    "word_shared",
    "years",
)
FATES = ("duplicate", "times_repeated", "open", "fixed", "same_reporter")
FATE_FEATURES = tuple(f"{fate}_among_{which}" for fate in FATES for which in ("all", "closest"))
REPORT_FEATURES = (*CONTEXT_FEATURES, *FATE_FEATURES)


def pair_feature_names(signals: Signals, *, encoder: bool) -> tuple[str, ...]:
    """Leave out the features of the signals that are off, and of an encoder that is."""
    off = signals.features_off
    return tuple(n for n in PAIR_FEATURES if n not in off and (encoder or _ENCODER not in n))


def feature_names(signals: Signals, *, encoder: bool) -> FeatureNames:
    return {
        "duplicate pair": pair_feature_names(signals, encoder=encoder),
        "duplicate context": REPORT_FEATURES,
    }
