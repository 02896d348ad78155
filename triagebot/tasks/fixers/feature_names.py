"""The columns that the fixer ranker is given, in order. The initial weights depend on the order."""

from collections.abc import Collection

from triagebot.features.context import CONTEXT_FEATURES
from triagebot.features.events import EventType
from triagebot.features.tables import FeatureNames
from triagebot.tasks.fixers.hyperparameters import PARAMS

HALF_LIFE_DAYS = (5, 40, 300)
NEIGHBOUR_WEIGHTINGS = ("closest", "close", "close_and_recent", "broad", "mentioned", "by_title")
RECORDED = (EventType.FIXED, EventType.ASSIGNED, EventType.JOINED, EventType.FILED)

_LOGS = [f"{scope.name}_{event.name}".lower() for scope, event in PARAMS.log_weights]
_WORK = [event.name.lower() for event in PARAMS.neighbour_weights]
_RECORDED = [event.name.lower() for event in RECORDED]

# A person's share of each event log, such as `component_fixed_share_40d`.
LOG_SHARES = tuple(f"{log}_share_{days}d" for days in HALF_LIFE_DAYS for log in _LOGS)
# Their share of the work on similar reports, such as `neighbours_fixed_share_closest`.
NEIGHBOUR_SHARES = tuple(
    f"neighbours_{work}_share_{weighting}" for weighting in NEIGHBOUR_WEIGHTINGS for work in _WORK
)
# Their share of the work where the report probably belongs, such as `destination_fixed_share_5d`.
DESTINATION_SHARES = tuple(
    f"destination_{event.name.lower()}_share_{days}d"
    for days in HALF_LIFE_DAYS
    for event in PARAMS.destination_weights
)
# Their record on the whole tracker.
RECORD_COUNTS = tuple(f"{event}_count" for event in _RECORDED)
RECORD_AGES = tuple(
    f"since_{which}_{event}" for event in _RECORDED for which in ("last", "fifth_last", "first")
)
WORKLOAD = ("unfixed_count", "unfixed_share")
# How many events stand behind the shares.
LOG_TOTALS = tuple(f"{log}_total" for log in _LOGS)
NEIGHBOUR_TOTALS = tuple(f"neighbours_{work}_total" for work in _WORK)

REPORT_FEATURES = (*CONTEXT_FEATURES, *LOG_TOTALS, *NEIGHBOUR_TOTALS, "stays")


def candidate_feature_names(base_models: Collection[str]) -> tuple[str, ...]:
    return (
        *LOG_SHARES,
        *NEIGHBOUR_SHARES,
        *(f"{name}_probability" for name in base_models),
        *(f"{name}_lift" for name in base_models),
        "prior",
        "is_reporter",
        *RECORD_COUNTS,
        *RECORD_AGES,
        *WORKLOAD,
        *DESTINATION_SHARES,
    )


def feature_names(base_models: Collection[str]) -> FeatureNames:
    return {
        "fixer candidate": candidate_feature_names(base_models),
        "fixer context": REPORT_FEATURES,
    }
