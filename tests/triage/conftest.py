import pytest

from tests.triage.bot import Bot


@pytest.fixture
def original(site):
    """A report that was fixed before the bot's time."""
    id = site.file("Saving loses the last page", "Save a long document, and reopen it.")
    site.resolve(id, by=site.people[1])
    return id


@pytest.fixture
def bot(site, original, tmp_path):
    bot = Bot(site, tmp_path / "state")
    yield bot.start()
    bot.stop()
