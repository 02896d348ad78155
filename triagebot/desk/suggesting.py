"""Answers reports from files, or stored ones, as if they had just been filed."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path

import structlog

from adapters.exports import Options, read_reports
from adapters.report import Report
from triagebot.card import ModelCard
from triagebot.config import Config
from triagebot.desk.candidates import candidates, heading
from triagebot.desk.screen import console, json_text, line
from triagebot.engine import Engine
from triagebot.errors import UserError
from triagebot.storage.history import History
from triagebot.terminal import progress


def trained_engine(config: Config, history: History) -> tuple[Engine, ModelCard]:
    engine = Engine(config, history)
    engine.refresh()
    if engine.card is None:
        mend = "`triagebot train`"
        if not len(history):
            mend = f"`triagebot sync` or `triagebot import FILE`, then {mend}"
        raise UserError(
            f"{config.state_dir} holds no model for this version and config: run {mend}"
        )
    return engine, engine.card


def suggest(
    config: Config,
    history: History,
    sources: Sequence[str],
    now: datetime,
    *,
    top: int,
    as_json: bool,
) -> None:
    asked: dict[str, Report] = {}
    from_files: dict[str, Report] = {}
    for source in sources:
        if Path(source).exists() and not Path(source).is_dir():
            reports = read_reports(Path(source), Options(tracker=config.tracker), now=now)
            read = {report.id: report for report in reports}
            from_files |= read
            asked |= read
        elif stored := history.find(source):
            asked[stored.id] = stored
        else:
            raise UserError(
                f"{source} is neither a file nor a stored report: check it, or run `triagebot sync`"
            )

    if not asked:
        structlog.get_logger().warning("no unrestricted report to answer", files=list(sources))

    def lookup(id: str) -> Report | None:
        return from_files.get(id) or history.get(id)

    engine, card = trained_engine(config, history)
    engine.add(list(from_files.values()))
    filed = [report.as_filed() for report in asked.values()]
    suggestions = [engine.suggest(r, top=top) for r in progress(filed, "Answering", len(filed))]
    if as_json:
        for suggestion in suggestions:
            print(json_text(suggestion))
        return
    screen = console()
    for report, suggestion in zip(filed, suggestions, strict=True):
        screen.print(heading(report))
        screen.print(candidates(suggestion, card, lookup, top))
        screen.print()
    for question, limit in card.limits.items():
        screen.print(line(f"Note on {question}: {limit}", "dim"))
