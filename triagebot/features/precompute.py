"""Does the costly work when many reports are stored, so that the next command need not."""

from triagebot.config import Config
from triagebot.features.snapshot import is_due, key_of
from triagebot.features.text.encoded_text import source_of
from triagebot.features.text.encoder_files import local_digest
from triagebot.storage.history import History

_WORTH_LOADING = 0.05  # of the history; fewer new reports are left to the next that loads it anyway
_SAMPLE = 500  # reports, at least; checking all would take as long as loading them


def precompute(config: Config, history: History) -> None:
    digest = local_digest(config.encoder)
    many_new = _share_not_encoded(history, digest) > _WORTH_LOADING
    if not many_new and not is_due(history, key_of(config, history, digest or "")):
        return
    from triagebot.features.store import FeatureStore

    features = FeatureStore(config, history)
    features.renew_snapshot()
    features.catch_up()
    if many_new:
        features.neighbours.edges(features.index.learning_rows())


def _share_not_encoded(history: History, digest: str | None) -> float:
    """Estimate the share of reports whose text the present encoder has not encoded."""
    ids = history.ids()
    sample = filter(None, map(history.get, ids[:: len(ids) // _SAMPLE or 1]))
    missing = [
        not (digest and history.text_cache.get(report.id, source_of(report.as_filed(), digest)))
        for report in sample
    ]
    return sum(missing) / (len(missing) or 1)
