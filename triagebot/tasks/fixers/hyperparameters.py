"""The hyperparameters of the fixer model. MSDBT and the threshold graph keep their own."""

from dataclasses import dataclass, field

from triagebot.features.events import EventType
from triagebot.features.timeline import Scope
from triagebot.ml.hyperparameters import RankerHyperparameters

_RANKER = RankerHyperparameters(
    width=24, members=4, epochs=5, weight_decay=0.3, dropout=0.05, learning_rate=0.006, min_steps=30
)
# The prior blends each person's share of these event logs. Each log also gives features.
_LOG_WEIGHTS = {
    (Scope.COMPONENT, EventType.FIXED): 1.0,
    (Scope.ALL, EventType.FIXED): 0.05,
    (Scope.ALL, EventType.ASSIGNED): 0.02,
    (Scope.ALL, EventType.JOINED): 0.02,
    (Scope.PRODUCT, EventType.FIXED): 0.2,
    (Scope.PRODUCT, EventType.ASSIGNED): 0.1,
    (Scope.PRODUCT, EventType.JOINED): 0.05,
    (Scope.PRODUCT, EventType.FILED): 0.02,
    (Scope.COMPONENT, EventType.ASSIGNED): 0.3,
    (Scope.COMPONENT, EventType.DEFAULTED): 0.1,
    (Scope.COMPONENT, EventType.JOINED): 0.1,
    (Scope.COMPONENT, EventType.RESOLVED): 0.1,
    (Scope.COMPONENT, EventType.FILED): 0.02,
    (Scope.MOVED_TO, EventType.FIXED): 0.3,
    (Scope.MOVED_TO, EventType.ASSIGNED): 0.1,
    (Scope.REPORTER, EventType.FIXED): 0.5,
    (Scope.REPORTER, EventType.ASSIGNED): 0.2,
    (Scope.REPORTER, EventType.DEFAULTED): 0.1,
    (Scope.REPORTER, EventType.JOINED): 0.1,
    (Scope.VERSION, EventType.FIXED): 0.05,
}
# It also blends their share of these events on similar reports.
_NEIGHBOUR_WEIGHTS = {
    EventType.FIXED: 1.0,
    EventType.ASSIGNED: 0.3,
    EventType.DEFAULTED: 0.05,
    EventType.JOINED: 0.15,
    EventType.RESOLVED: 0.1,
    EventType.FILED: 0.1,
}
# And their share of these events in the places where the report probably belongs.
_DESTINATION_WEIGHTS = {EventType.FIXED: 1.0, EventType.ASSIGNED: 0.3, EventType.JOINED: 0.1}
# The GCN's soft labels. Most reports are never fixed, but whoever handled them knows the subject.
_CREDIT = {
    EventType.FIXED: 1.0,
    EventType.RESOLVED: 0.4,
    EventType.ASSIGNED: 0.3,
    EventType.JOINED: 0.08,
}


@dataclass(frozen=True)
class GcnHyperparameters:
    """Shapes the report graph, and the GCN that is trained on it in an expanding window."""

    degree: int = 6  # edges of each report
    neighbours_weight: float = 0.7  # of all edges together, where the self-loop has 1
    width: int = 96
    max_people: int = 400
    max_examples: int = 12_000  # the newest, in each round
    half_life: int = 3000  # of an example's weight, in reports
    rounds: int = 4
    first_epochs: int = 20
    later_epochs: int = 8  # later rounds go on from the weights of the one before
    learning_rate: float = 0.03
    weight_decay: float = 1.0
    dropout: float = 0.5
    base_rate_examples: int = 1500  # the newest, over which each person's mean is taken
    credit: dict[EventType, float] = field(default_factory=_CREDIT.copy)


@dataclass(frozen=True)
class Hyperparameters:
    """Holds the numbers that shape the model's training and its candidates.

    They were chosen on the older three quarters of the corpora in docs/accuracy.md. No script
    repeats that choice, and no fit is on record for the prior's weights or the quick-fix bias.
    """

    ranker: RankerHyperparameters = _RANKER
    gcn: GcnHyperparameters = field(default_factory=GcnHyperparameters)
    candidates: int = 40
    log_weights: dict[tuple[Scope, EventType], float] = field(default_factory=_LOG_WEIGHTS.copy)
    neighbour_weights: dict[EventType, float] = field(default_factory=_NEIGHBOUR_WEIGHTS.copy)
    destination_weights: dict[EventType, float] = field(default_factory=_DESTINATION_WEIGHTS.copy)
    base_model_weight: float = 0.3  # beside the prior, in the choice of candidates
    min_examples: int = 100  # fixes, to train the ranker
    max_examples: int = 6000
    half_life: int = 8000  # of an example's weight, in reports
    # Held-out fixes are the quick ones, which are easier to predict. Calibration may raise a
    # probability only by what it finds beyond this.
    quick_fix_bias: float = 0.05


PARAMS = Hyperparameters()
