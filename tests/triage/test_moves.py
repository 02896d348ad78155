"""The bot's move and its undo, through the daemon's cycle on every site."""

from uuid import uuid4

import pytest
from msgspec.structs import replace

from tests.predictions import place


@pytest.fixture(params=["Aardvark", "Zebra"])
def target(request, site):
    """A new component. Jira's issues go by the first of theirs, so the order of names matters."""
    name = f"{request.param} {uuid4().hex[:6]}"
    site.add_component(site.products[0], name)
    return name


@pytest.fixture
def before(site, bot, target):
    """A report as it was before the bot moved it."""
    id = site.file("Printing leaves a blank page")
    if bot.config.tracker.adds_components:
        site.add_component(site.products[0], "General")
        site.data.change_components(site.data.issues[id], site.people[0], added=["General"])
        site.data.issues[id].changelog.clear()  # as if it had been filed there
    report, suggest = bot.tracker.fetch(id), bot.engine.suggest
    answer = {"components": (place(report.product, target, 0.95),)}
    bot.engine.suggest = lambda asked, **options: replace(
        suggest(asked, **options), predictions=answer if asked.id == id else {}
    )
    bot.start(actions={"move": True}).poll()
    return report


def test_a_move_is_made_announced_and_undone(site, bot, target, before):
    kept = before.components if bot.config.tracker.adds_components else ()
    assert set(bot.tracker.fetch(before.id).components) == {*kept, target}
    (comment,) = site.bot_comments(before.id)
    assert "The bot is" in comment
    assert bot.tracker.markup.text(target) in comment

    assert bot.undo().run(bot.undo().plan(before.id)) == 2
    assert bot.tracker.fetch(before.id).components == before.components
    assert len(before.components) == 1
