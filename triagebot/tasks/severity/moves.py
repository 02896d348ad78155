"""What people did to a report's level."""

from triagebot.features.outcomes import Outcome

DIRECTIONS = {"raise": 1, "lower": -1}


def level_move(outcome: Outcome) -> int | None:
    """Return how people changed the level: 1 up, -1 down, 0 not at all, and None if unknown.

    An unset level counts as the usual one. One that is off the scale, as `enhancement` is, lies
    below all of it.
    """
    vocabulary, usual = outcome.vocabulary, outcome.labels.usual_severity
    old, new = (
        vocabulary.rank(usual if vocabulary.is_unset(report.severity) else report.severity)
        for report in (outcome.before, outcome.final)
    )
    if old is None or not outcome.has_changes:
        return None
    return -1 if new is None else (new < old) - (new > old)
