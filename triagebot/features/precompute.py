"""Does the costly work on text when many reports are first stored, and not in a training."""

from triagebot.config import Config
from triagebot.features.text.encoded_text import source_of
from triagebot.features.text.encoder_files import local_digest
from triagebot.storage.history import History

_WORTH_LOADING = 0.05  # of the history; fewer new reports are left to the next that loads it anyway
_SAMPLE = 500  # reports, at least; checking all would take as long as loading them


def precompute(config: Config, history: History) -> None:
    if _share_unread(config, history) <= _WORTH_LOADING:
        return
    from triagebot.features.text.corpus_index import CorpusIndex
    from triagebot.features.text.neighbours import Neighbours

    library = CorpusIndex(config.encoder, history.readings)
    for changes in history.changes_in_batches(0):
        library.take_in([report.as_filed() for _, report in changes if report])
    Neighbours(library).edges(library.learning_rows())


def _share_unread(config: Config, history: History) -> float:
    """Estimate the share of reports with no reading of their text by the present encoder."""
    ids, digest = history.ids(), local_digest(config.encoder)
    sample = filter(None, map(history.get, ids[:: len(ids) // _SAMPLE or 1]))
    unread = [
        not (digest and history.readings.get(report.id, source_of(report.as_filed(), digest)))
        for report in sample
    ]
    return sum(unread) / (len(unread) or 1)
