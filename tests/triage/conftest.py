import pytest

from tests.triage.bot import Bot


@pytest.fixture
def original(site):
    """A report that one of the team took up before the bot's time."""
    id = site.file("Saving loses the last page", "Save a long document, and reopen it.")
    site.change(id, by=site.people[1], assignee=site.people[1])
    return id


@pytest.fixture
def bot(site, original, tmp_path):
    bot = Bot(site, tmp_path / "state")
    yield bot.start()
    bot.stop()
