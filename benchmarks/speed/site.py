"""The folder that a run works in: a config, a local tracker, the state and the reports to come."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

import msgspec

from adapters.report import Report
from triagebot.storage.history import History


class Site:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.config = folder / "bot.toml"
        self.state = folder / "state"
        self.tracker = folder / "tracker.jsonl"  # only what is new: the rest is imported
        self.past = folder / "past.jsonl"
        self.future = folder / "future.jsonl"
        self.vectors = folder / "vectors.npy"  # only where the reports are copies
        self.about = folder / "about.txt"  # there once the folder is prepared
        self.imported = folder / "imported"  # there once the import has run to its end

    def arrivals(self) -> list[Report]:
        return msgspec.json.Decoder(Report).decode_lines(self.future.read_bytes())

    def rewind(self) -> None:
        """Forget the arrivals and the answers to them, so that a step can be timed again."""
        with closing(History(self.state)) as history:
            history.purge(report.id for report in self.arrivals())
        for path in (*self.state.glob("ledger.sqlite*"), *self.folder.glob("tracker.*")):
            path.unlink()


def write_reports(path: Path, reports: Iterable[Report]) -> None:
    with path.open("wb") as file:
        file.writelines(msgspec.json.encode(report) + b"\n" for report in reports)
