"""The triager's commands: `queue`, `explain`, `undo` and `people`."""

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
    from triagebot.desk.desk import Desk

commands = typer.Typer()
people_commands = typer.Typer()
commands.add_typer(people_commands, name="people")

Name = Annotated[str, typer.Argument(metavar="NAME", help="A login or a display name.")]


class Order(StrEnum):
    severe = "severe"
    oldest = "oldest"


def desk_of(context: typer.Context) -> "closing[Desk]":
    from triagebot.config.loading import load_config
    from triagebot.desk.desk import Desk

    return closing(Desk(load_config(context.obj), wall_clock()))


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
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first N.")] = None,
    as_json: AsJson = False,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a spreadsheet.")
    ] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", dir_okay=False, help="Write a web page.")
    ] = None,
) -> None:
    """List the open, untriaged reports, with fresh suggestions.

    It shows the tracker as of the last sync or poll, and writes nothing to it.
    """
    from triagebot.desk import queue_views
    from triagebot.desk.queue import build

    check_folders(csv, html)
    with desk_of(context) as desk:
        entries, total = build(
            desk, products=product or (), components=component or (), order=sort.value, limit=limit
        )
        if csv:  # the byte-order mark tells Excel that it is UTF-8
            write_private(csv, queue_views.as_csv(entries), encoding="utf-8-sig")
        if html:
            write_private(html, queue_views.as_html(entries, desk, sort.value))
    for path in filter(None, (csv, html)):
        typer.echo(f"Wrote {path}: {len(entries):,} of {total:,} open and untriaged", err=True)
    if as_json:
        print(to_json(entries))
    elif not csv and not html:
        queue_views.print_table(entries, total, desk.now)


@commands.command()
def explain(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="ID", help="A report's id or key.")],
) -> None:
    """Tell why the bot said what it did about a report, or nothing."""
    from triagebot.desk.explain import explain as explanation
    from triagebot.desk.screen import show

    with desk_of(context) as desk:
        show(explanation(desk, desk.id_of(name)))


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
    from triagebot.config.loading import load_config
    from triagebot.desk.times import parse_time
    from triagebot.desk.undo import undo as take_back
    from triagebot.triage.stops import while_config_is_live

    if not names and since is None:
        raise UserError("say what to undo: give report ids, or --since TIME")
    with desk_of(context) as desk:
        start = None if since is None else parse_time(since, desk.now, future=False)
        guard = while_config_is_live(lambda: load_config(context.obj))
        take_back(
            desk, names or (), start, wall_clock, guard, lambda: yes or typer.confirm("Go ahead?")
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
    from triagebot.desk.people import as_table, members
    from triagebot.desk.screen import show

    with desk_of(context) as desk:
        roster = desk.roster()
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
) -> None:
    """Stop suggesting someone for a while."""
    from triagebot.desk.people import mark_absent
    from triagebot.desk.times import parse_time

    with desk_of(context) as desk:
        print(printable(mark_absent(desk, name, parse_time(until, desk.now, future=True))))


@people_commands.command()
def exclude(context: typer.Context, name: Name) -> None:
    """Stop suggesting someone for good."""
    from triagebot.desk.people import mark_absent

    with desk_of(context) as desk:
        print(printable(mark_absent(desk, name, None)))


@people_commands.command()
def back(context: typer.Context, name: Name) -> None:
    """End an `away` or an `exclude`."""
    from triagebot.desk.people import mark_back

    with desk_of(context) as desk:
        print(printable(mark_back(desk, name)))
