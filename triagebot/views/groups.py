"""The groups of open reports, on a terminal."""

from collections.abc import Sequence
from datetime import datetime

from triagebot.formats import age, percent, stamp
from triagebot.triage.groups import Group
from triagebot.views.screen import line, show, stack, table


def print_groups(groups: Sequence[Group], now: datetime) -> None:
    for group in groups:
        title = line(f"{len(group.reports)} reports", "bold")
        if group.since:
            title = line(f"Burst: {group.burst} reports since {stamp(group.since)}", "bold yellow")
        rows = table("", "", "", "")
        for column in rows.columns[:3]:
            column.no_wrap = True
        for member in group.reports:
            figure = "" if member.probability is None else percent(member.probability)
            words = stack(line(member.summary), line(member.why, "dim"))
            rows.add_row(line(member.name, "cyan"), age(member.created, now), figure, words)
        show(title, rows, "")
    reports = sum(len(group.reports) for group in groups)
    total = f"Groups: {len(groups):,}, holding {reports:,} open reports."
    meaning = " A percentage is the chance that people will mark the two as one bug."
    show(line(total + meaning if groups else "No open reports look like one bug.", "dim"))
