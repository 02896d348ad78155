"""What a stored index depends on, and when a new one is worth making."""

from hashlib import blake2b
from pathlib import Path

from adapters import report
from triagebot import arrays, mapped
from triagebot.config import Config, vocabulary
from triagebot.storage.history import History

# Up to so many changed reports are quicker to take in at each start than to store.
_FEWEST_CHANGES = 500
_SHARE_CHANGED = 0.01


def key_of(config: Config, history: History, encoder_digest: str) -> str:
    accounts = sorted(history.own_accounts()), config.people.main_accounts()
    parts = _CODE, encoder_digest, config.vocabulary, accounts
    return blake2b(repr(parts).encode(), digest_size=12).hexdigest()


def is_due(history: History, key: str) -> bool:
    """Tell whether the history has moved well past the stored index, if there is one."""
    snapshot = history.snapshots.current(key)
    changed = history.count_changed_since(snapshot.revision if snapshot else 0)
    return changed > _FEWEST_CHANGES and changed > _SHARE_CHANGED * len(history)


def expected_size(history: History) -> int:
    """Estimate the file's bytes, from those of Xamarin's reports with the default encoder."""
    return 25 * 2**20 + 5500 * len(history)


def _code_digest() -> bytes:
    """Stand for the code that makes the index, so that no upgrade can meet an outdated one."""
    used = (Path(module.__file__ or "") for module in (report, arrays, mapped, vocabulary))
    files = *sorted(Path(__file__).parent.rglob("*.py")), *used
    return blake2b(b"".join(file.read_bytes() for file in files)).digest()


_CODE = _code_digest()  # now, since an upgrade may replace the files under a running process
