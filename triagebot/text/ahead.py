"""Does the costly work on text when many reports are first stored, and not in a training."""

from triagebot.config import Config
from triagebot.storage.history import History

_WORTH_LOADING = 0.05  # of the history; fewer new reports are left to the next that loads it anyway


def read_ahead(config: Config, history: History) -> None:
    if len(history.readings) >= len(history) * (1 - _WORTH_LOADING):
        return
    from triagebot.text.library import Library
    from triagebot.text.neighbours import Neighbours

    library = Library(config.encoder, history.readings)
    for changes in history.changes_in_batches(0):
        library.take_in([report.as_filed() for _, report in changes if report])
    Neighbours(library).link(library.learning_rows())
