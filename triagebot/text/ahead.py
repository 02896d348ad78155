"""Does the costly work on text when a report is first stored, so that no training has to."""

from triagebot.config import Config
from triagebot.storage.history import History
from triagebot.text.library import Library
from triagebot.text.neighbours import Neighbours


def read_ahead(config: Config, history: History, since_revision: int) -> None:
    """Read and link the reports, unless the history is as it was at that revision."""
    if history.revision == since_revision:
        return
    library = Library(config.encoder, history.readings)
    for changes in history.changes_in_batches(0):
        library.take_in([report.as_filed() for _, report in changes if report])
    Neighbours(library).link(library.learning_rows())
