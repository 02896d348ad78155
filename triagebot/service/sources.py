"""What each model learnt from, so that it can be deleted once any of that has been purged."""

import zlib
from collections.abc import Collection

import msgspec

from model_store import Damaged, ModelStore
from triagebot.storage.history import History

_FILE = "sources.json.zlib"


def held(history: History, since_revision: int = 0) -> set[str]:
    """A name for each report, and one for each description, which can turn private by itself."""
    names = set()
    for id, report in history.changed_since(since_revision):
        if report:
            names.add(id)
        if report and report.description:
            names.add(f"{id} description")
    return names


def as_files(sources: Collection[str]) -> dict[str, bytes]:
    return {_FILE: zlib.compress(msgspec.json.encode(sorted(sources)))}


def learnt_from_more(store: ModelStore, name: str, sources: set[str]) -> bool:
    """True also where a version cannot show what it learnt from."""
    try:
        packed = store.load(name)[1][_FILE]
    except (Damaged, KeyError):
        return True
    return not sources.issuperset(msgspec.json.decode(zlib.decompress(packed)))
