import json
from itertools import count
from pathlib import Path

import pytest

from adapters.exports import Options
from triagebot.ingest.importing import Importer
from triagebot.storage.history import History


@pytest.fixture
def files():
    """The same two reports, and a restricted one, in each format."""
    return Path(__file__).parent / "files"


@pytest.fixture
def save(tmp_path):
    """Write text, bytes or JSON lines to a file whose name does not tell its format."""
    numbers = count(1)

    def save(content):
        if isinstance(content, list):
            content = "".join(json.dumps(row) + "\n" for row in content)
        path = tmp_path / f"export{next(numbers)}"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def history(tmp_path):
    history = History(tmp_path / "state")
    yield history
    history.close()


@pytest.fixture
def take(history, save):
    def take(content, skip_bad=False, **options):
        path = content if isinstance(content, Path) else save(content)
        return Importer(history, Options(**options), skip_bad=skip_bad).import_file(path)

    return take
