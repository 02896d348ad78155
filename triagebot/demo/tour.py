"""Runs the real daemon cycle on the sample tracker, and shows what it did."""

from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import msgspec
from rich.padding import Padding
from rich.rule import Rule

from triagebot.clock import Clock
from triagebot.config import Config
from triagebot.config.learning import EncoderSettings
from triagebot.demo.sample import PEOPLE, PRODUCT, Sample, generate
from triagebot.errors import UserError
from triagebot.features.text.encoder import open_encoder
from triagebot.service.daemon import run_once
from triagebot.storage.history import History
from triagebot.tasks.registry import load_config
from triagebot.triage import queue
from triagebot.triage.context import AppContext
from triagebot.views import queue as queue_views
from triagebot.views.candidates import heading
from triagebot.views.explain import comment_of, explain, verdict
from triagebot.views.screen import line, show
from triagebot.views.suggesting import suggest

_QUEUE_ROWS = 8
_PAST_THE_WAIT = timedelta(minutes=15)  # so that the new reports are due at once
_CONFIG = """\
# The demo's config. Its tracker is the file beside it, and all of that is synthetic.
dry_run = false
answer_from = {answer_from}

[tracker]
kind = "local"
path = "tracker.jsonl"

[encoder]
enabled = {encoder}
"""


def set_up(folder: Path, sample: Sample, *, encoder: bool) -> Config:
    """Make an empty folder a site of its own: a config, a tracker and the people's names."""
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise UserError(f"{folder} is not empty: give the demo a new folder")
    reports = (*sample.reports, *sample.arrivals, *sample.burst)
    (folder / "tracker.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(reports))
    settings = _CONFIG.format(answer_from=sample.end.isoformat(), encoder=str(encoder).lower())
    (folder / "bot.toml").write_text(settings, encoding="utf-8")
    # $TRIAGEBOT_STATE_DIR would point at the user's real state.
    config = load_config(folder / "bot.toml").model_copy(update={"state_dir": folder / "state"})
    with closing(History(config.state_dir)) as history:
        history.store_people(PEOPLE)
    return config


def tour(folder: Path, clock: Clock, *, encoder: bool) -> Config:
    """Run it in `folder`, and return the config of the site that it leaves there."""
    if encoder:
        _fetch_encoder()
    sample = generate(end=clock().replace(second=0, microsecond=0) - _PAST_THE_WAIT)
    config = set_up(folder, sample, encoder=encoder)
    show(
        f"This tracker is synthetic: {len(sample.reports):,} generated reports on {PRODUCT}, an "
        "invented note-taking app, and invented people. The bot is the real one, but this data is "
        "easier than yours: `triagebot evaluate` measures it on your own history."
    )
    _step("1. The daemon syncs, trains and answers")
    run_once(config, clock)
    _show_results(config, sample, clock())
    return config


def _fetch_encoder() -> None:
    """The usual advice names settings, which the demo does not read."""
    try:
        open_encoder(EncoderSettings())
    except UserError:
        raise UserError(
            f"cannot load the sentence encoder {EncoderSettings().model}: allow a download from "
            "huggingface.co, or run `triagebot demo --no-encoder`"
        ) from None


def _show_results(config: Config, sample: Sample, now: datetime) -> None:
    with closing(AppContext(config, now)) as app:
        _step("2. What it wrote on the new reports")
        for report in *sample.arrivals, sample.burst[-1]:
            decision = app.ledger.decisions.get(report.id)
            assert decision, "every report from answer_from on is decided"
            words = comment_of(decision) if decision.comment else line(f"{verdict(decision)}.")
            show(heading(report))
            show(Padding(words, (0, 0, 1, 2), expand=False))

        _step(f"3. triagebot queue --limit {_QUEUE_ROWS}")
        entries, total = queue.build(app, limit=_QUEUE_ROWS)
        queue_views.print_table(entries, total, now)

        _step(f"4. triagebot suggest {sample.misfiled.name}, which is in the wrong component")
        suggest(app, [sample.misfiled.id], top=1, as_json=False)

        _step(f"5. triagebot explain {sample.duplicate.name}")
        show(explain(app, sample.duplicate.id))


def _step(title: str) -> None:
    show("", Rule(line(title, "bold"), align="left", style="dim"))
