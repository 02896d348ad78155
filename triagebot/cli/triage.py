"""The triager's commands: `queue`, `groups`, `report`, `explain`, `undo` and `people`."""

from contextlib import closing
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from triagebot.cli.options import AsJson, check_folders, write_private
from triagebot.clock import wall_clock
from triagebot.errors import UserError
from triagebot.terminal import printable, to_json

if TYPE_CHECKING:
    from triagebot.triage.context import AppContext

commands = typer.Typer()
people_commands = typer.Typer()
commands.add_typer(people_commands, name="people")

Name = Annotated[str, typer.Argument(metavar="NAME", help="A login or a display name.")]


class Order(StrEnum):
    """The orders in which the queue can be sorted."""

    severe = "severe"
    oldest = "oldest"


def app_context(context: typer.Context) -> "closing[AppContext]":
    from triagebot.tasks.registry import load_config
    from triagebot.triage.context import AppContext

    return closing(AppContext(load_config(context.obj), wall_clock()))


@commands.command()
def queue(
    context: typer.Context,
    sort: Annotated[Order, typer.Option(help="Which reports come first.")] = Order.severe,
    product: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this product. May be repeated.")
    ] = None,
    component: Annotated[
        list[str] | None, typer.Option(metavar="NAME", help="Only this component. May be repeated.")
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="TIME", help="Only those filed since: 2027-01-04, or 7d.")
    ] = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N.")] = None,
    as_json: AsJson = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a spreadsheet.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a web page.")
    ] = None,
) -> None:
    """List the open, untriaged reports, with the best three suggestions of each kind.

    It shows the tracker as of the last sync or poll, and writes nothing to it.
    """
    from triagebot.cli.times import parse_time
    from triagebot.triage.queue import build
    from triagebot.views import queue as queue_views

    check_folders(csv, html)
    with app_context(context) as app:
        entries, total = build(
            app,
            products=product or (),
            components=component or (),
            since=parse_time(since, app.now, future=False) if since else None,
            order=sort.value,
            limit=limit,
        )
        if csv:  # the byte-order mark tells Excel that it is UTF-8
            write_private(csv, queue_views.as_csv(entries), encoding="utf-8-sig")
        if html:
            write_private(html, queue_views.as_html(entries, app, sort.value))
    for path in filter(None, (csv, html)):
        typer.echo(f"Wrote {path}: {len(entries):,} of {total:,} open and untriaged", err=True)
    if as_json:
        print(to_json(queue_views.as_json(entries)))
    elif not csv and not html:
        queue_views.print_table(entries, total, app.now)


@commands.command()
def groups(context: typer.Context, as_json: AsJson = False) -> None:
    """List today's bursts, and the open reports that are one bug, largest first."""
    from triagebot.triage.groups import find_groups
    from triagebot.views.groups import print_groups

    with app_context(context) as app:
        found = find_groups(app)
    if as_json:
        print(to_json(found))
    else:
        print_groups(found, app.now)


@commands.command()
def report(
    context: typer.Context,
    since: Annotated[str, typer.Option(metavar="TIME", help="From: 2027-01-04, or 30d.")] = "7d",
    until: Annotated[str | None, typer.Option(metavar="TIME", help="To. Default: now.")] = None,
    product: Annotated[str | None, typer.Option(metavar="NAME", help="Only this product.")] = None,
    as_json: AsJson = False,
) -> None:
    """Sum up what came in, how soon it was triaged, what the bot said and what people took."""
    from triagebot.cli.times import parse_time
    from triagebot.evaluation.activity import activity, as_text
    from triagebot.triage.queue import check_names

    with app_context(context) as app:
        check_names("product", [product] if product else [], app.history.products())
        start = parse_time(since, app.now, future=False)
        end = parse_time(until, app.now, future=False) if until else app.now
        found = activity(app.config, app.history, app.ledger, start, end, product)
    print(to_json(found) if as_json else printable(as_text(found)))


@commands.command()
def explain(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="ID", help="A report's id or key.")],
) -> None:
    """Tell why the bot said what it did about a report, or nothing."""
    from triagebot.views.explain import explain as explanation
    from triagebot.views.screen import show

    with app_context(context) as app:
        show(explanation(app, app.id_of(name)))


@commands.command()
def undo(
    context: typer.Context,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="Reports' ids or keys.")
    ] = None,
    since: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="All written since: 2027-01-04T09:00 (UTC), or 12h."),
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
) -> None:
    """Take back the bot's comment and field changes.

    It shows its plan and asks first. A field that a person has changed since is left alone.
    """
    from triagebot.cli.times import parse_time
    from triagebot.tasks.registry import load_config
    from triagebot.triage.stops import while_config_is_live
    from triagebot.views.undo import undo as take_back

    if not names and since is None:
        raise UserError("say what to undo: give report ids, or --since TIME")
    with app_context(context) as app:
        start = None if since is None else parse_time(since, app.now, future=False)
        guard = while_config_is_live(lambda: load_config(context.obj))
        take_back(
            app, names or (), start, wall_clock, guard, lambda: yes or typer.confirm("Go ahead?")
        )


@people_commands.callback(invoke_without_command=True)
def people(
    context: typer.Context,
    everyone: Annotated[
        bool, typer.Option("--all", help="Also those who have never fixed a report.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """List who can be suggested as a fixer, and for the rest why not."""
    if context.invoked_subcommand:
        return
    from triagebot.views.people import as_table, members
    from triagebot.views.screen import show

    with app_context(context) as app:
        roster = app.roster()
        listed = members(roster, everyone=everyone)
    if as_json:
        print(to_json(listed))
    elif not roster.accounts:
        print("Nobody is known yet: run `triagebot sync` or `triagebot import FILE`.")
    else:
        show(as_table(listed))
        if others := len(roster.accounts) - len(listed):
            print(f"{others:,} more have never fixed a report; --all lists them.")


@people_commands.command()
def away(
    context: typer.Context,
    name: Name,
    until: Annotated[
        str, typer.Option(metavar="DATE", help="The day they are back, or a span such as 2w.")
    ],
    start: Annotated[
        str | None, typer.Option("--from", metavar="DATE", help="Their first day away, if later.")
    ] = None,
) -> None:
    """Stop suggesting someone for a while."""
    from triagebot.cli.times import parse_time
    from triagebot.views.people import mark_absent

    with app_context(context) as app:
        back = parse_time(until, app.now, future=True)
        since = parse_time(start, app.now, future=None) if start else None
        print(printable(mark_absent(app, name, back, since)))


@people_commands.command()
def exclude(context: typer.Context, name: Name) -> None:
    """Stop suggesting someone for good."""
    from triagebot.views.people import mark_absent

    with app_context(context) as app:
        print(printable(mark_absent(app, name, None)))


@people_commands.command()
def back(context: typer.Context, name: Name) -> None:
    """End an `away` or an `exclude`."""
    from triagebot.views.people import mark_back

    with app_context(context) as app:
        print(printable(mark_back(app, name)))
