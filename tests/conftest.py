import os

import pytest

from adapters.settings import KEY_VARIABLE
from tests.fakes.sites import SITES

# As in the bot. With tests in parallel, torch's threads would spin for minutes on each other.
os.environ["OMP_NUM_THREADS"] = "1"


@pytest.fixture(autouse=True)
def _no_settings_from_outside(monkeypatch):
    """Whoever runs the tests may also run the bot, and its key and state are not for tests."""
    for variable in (KEY_VARIABLE, "TRIAGEBOT_CONFIG", "TRIAGEBOT_STATE_DIR"):
        monkeypatch.delenv(variable, raising=False)


@pytest.fixture(params=SITES)
def site(request, tmp_path, monkeypatch):
    """Each kind of tracker in turn, as a `tests.fakes.site.Site`, with the bot's key set."""
    with SITES[request.param](tmp_path) as site:
        if site.key:
            monkeypatch.setenv(KEY_VARIABLE, site.key)
        yield site
