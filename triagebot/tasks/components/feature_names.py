"""The columns that the component ranker is given, in order."""

from triagebot.features.events import EventType
from triagebot.features.tables import FeatureNames
from triagebot.features.timeline import Scope

HALF_LIFE_DAYS = (2, 20, 200)
# Each log's name, and how many of its latest reports vote for where they now are.
LOGS = {
    "component": (Scope.COMPONENT, EventType.PLACED, 200),
    "reporter": (Scope.REPORTER, EventType.PLACED, 60),
    "product": (Scope.PRODUCT, EventType.PLACED, 500),
    "version": (Scope.VERSION, EventType.PLACED, 100),
    "moved_from_component": (Scope.COMPONENT, EventType.MOVED, 100),
    "moved_from_product": (Scope.PRODUCT, EventType.MOVED, 100),
}
NEIGHBOUR_WEIGHTINGS = ("closest", "close", "recent", "by_title", "filed_alike", "moved", "named")

# A place's share of each vote, such as `reporter_20d` or `neighbours_close`.
VOTES = (
    *(f"{log}_{days}d" for days in HALF_LIFE_DAYS for log in LOGS),
    *(f"neighbours_{weighting}" for weighting in NEIGHBOUR_WEIGHTINGS),
    "classifier",
)
# The share of the place's whole product in some of them.
PRODUCT_VOTES = ("component_200d", "reporter_200d", "neighbours_close", "classifier")
NAME_MATCHES = ("name_in_summary", "name_in_text", "name_idf_in_summary", "name_idf_in_text")
RECORDED = (EventType.FIXED, EventType.JOINED, EventType.FILED)

CANDIDATE_FEATURES = (
    *VOTES,
    *(f"{vote}_product" for vote in PRODUCT_VOTES),
    *NAME_MATCHES,
    "prior",
    "is_present",
    "same_product",
    "same_name",
)
REPORT_FEATURES = (
    "has_component",
    "word_count",
    "neighbour_similarity",
    *(f"{vote}_total" for vote in VOTES),
    *(f"{vote}_present" for vote in VOTES),
    *(f"reporter_{event.name.lower()}_count" for event in RECORDED),
    "reporter_move_rate",
)
FEATURE_NAMES: FeatureNames = {
    "component candidate": CANDIDATE_FEATURES,
    "component context": REPORT_FEATURES,
}
