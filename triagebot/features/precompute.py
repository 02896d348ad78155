"""Does the costly work on text when many reports are first stored, and not in a training."""

from triagebot.config import Config
from triagebot.features.text.encoded_text import source_of
from triagebot.features.text.encoder_files import local_digest
from triagebot.storage.history import History

_WORTH_LOADING = 0.05  # of the history; fewer new reports are left to the next that loads it anyway
_SAMPLE = 500  # reports, at least; checking all would take as long as loading them


def precompute(config: Config, history: History) -> None:
    if _share_not_encoded(config, history) <= _WORTH_LOADING:
        return
    from triagebot.features.text.corpus_index import CorpusIndex
    from triagebot.features.text.neighbours import Neighbours

    index = CorpusIndex(config.encoder, history.text_cache)
    for changes in history.changes_in_batches(0):
        index.take_in([report.as_filed() for _, report in changes if report])
    Neighbours(index).edges(index.learning_rows())


def _share_not_encoded(config: Config, history: History) -> float:
    """Estimate the share of reports whose text the present encoder has not encoded."""
    ids, digest = history.ids(), local_digest(config.encoder)
    sample = filter(None, map(history.get, ids[:: len(ids) // _SAMPLE or 1]))
    missing = [
        not (digest and history.text_cache.get(report.id, source_of(report.as_filed(), digest)))
        for report in sample
    ]
    return sum(missing) / (len(missing) or 1)
