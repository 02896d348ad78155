"""What people decided about the reports that a backtest replays."""

from collections.abc import Sequence
from dataclasses import dataclass

from adapters.report import Report
from triagebot.config import Config
from triagebot.features.outcomes import Outcome, Outcomes


@dataclass(frozen=True)
class GroundTruth:
    """Holds the whole history in filing order, and the outcomes of its replayed end."""

    config: Config
    known: Sequence[Report]
    outcomes: Sequence[Outcome]
    labels: Outcomes
    not_people: list[str]

    @property
    def reports(self) -> Sequence[Report]:
        """These are the replayed reports, as people left them."""
        return self.known[len(self.known) - len(self.outcomes) :]
