"""The commands that answer an alarm about the state folder: `purge`, `relocate` and `resume`."""

from typing import Annotated

import typer

from triagebot.cli.triage import app_context
from triagebot.errors import UserError
from triagebot.terminal import printable

commands = typer.Typer()


@commands.command()
def purge(
    context: typer.Context,
    product: Annotated[str, typer.Argument(metavar="PRODUCT", help="As `status` names it.")],
) -> None:
    """Purge the reports of a product that the bot has lost sight of, without waiting."""
    from triagebot.cli.service import finish_purge
    from triagebot.ingest.access import Access

    with app_context(context) as app:
        access = Access(app.config, app.tracker, app.history, app.ledger)
        hidden = {name.casefold(): name for name in access.hidden_products()}
        if product.casefold() not in hidden:
            others = f"the hidden ones are {', '.join(hidden.values())}" if hidden else "none is"
            raise UserError(
                f"{product} is not hidden, and {others}: to drop a product that the bot can see,"
                " leave it out of tracker.products"
            )
        count = access.purge_product(hidden[product.casefold()])
        print(printable(f"Removed {count:,} reports of {product}."))
        finish_purge(context, app)


@commands.command()
def relocate(
    context: typer.Context,
    force: Annotated[
        bool, typer.Option("--force", help="Go on although the reports differ.")
    ] = False,
) -> None:
    """Follow the tracker to the new address in the config.

    It first compares the newest stored reports and comments with those at that address.
    """
    from adapters.registry import open_tracker
    from triagebot.ingest import identity
    from triagebot.logs import hide

    with app_context(context) as app:
        config, history, ledger = app.config, app.history, app.ledger
        if not identity.why_not_ours(config, history, ledger):
            print("The state folder already belongs to the configured tracker.")
            return
        hide(config.tracker.api_key())
        found = [] if force else identity.differences(open_tracker(config.tracker), history, ledger)
        if found:
            raise UserError(
                f"this seems to be another tracker ({'; '.join(found[:3])}): give it a new"
                " state_dir, or pass --force if it is the same"
            )
        identity.bind(config, history, ledger)
    print("The state folder now belongs to the configured tracker.")


@commands.command()
def resume(context: typer.Context) -> None:
    """Let the bot write again after it stood down for a second daemon."""
    from triagebot.triage.stops import COLLISION

    with app_context(context) as app:
        stood_down = COLLISION.read(app.ledger)
        COLLISION.write(app.ledger, None)
    print("The bot writes again from its next poll." if stood_down else "It had not stood down.")
