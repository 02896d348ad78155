"""What the papers' experiments share: a corpus given by path, and tables in Markdown."""

import argparse
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from adapters.exports import read_reports
from adapters.report import Report
from adapters.tracker import TrackerError
from triagebot.config import Config
from triagebot.config.learning import EncoderSettings
from triagebot.errors import UserError
from triagebot.features.store import FeatureStore
from triagebot.storage.history import History

WITHOUT_ENCODER = Config(encoder=EncoderSettings(enabled=False))


def parser(description: str | None, newest: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("corpus", type=Path, help="JSON Lines, plain or gzipped")
    parser.add_argument("--newest", type=int, default=newest, help="reports (%(default)s)")
    return parser


def read_corpus(path: Path, newest: int) -> list[Report]:
    """In filing order."""
    return sorted(read_reports(path), key=lambda report: report.created)[-newest:]


@contextmanager
def experiment() -> Iterator[Path]:
    """A state folder that is thrown away. An expected failure ends the run with one line."""
    try:
        with TemporaryDirectory() as folder:
            yield Path(folder)
    except (TrackerError, UserError) as error:
        raise SystemExit(str(error)) from None
    print(f"\n{time.process_time():.0f} s of CPU time")


@contextmanager
def features_of(reports: Sequence[Report], config: Config, state: Path) -> Iterator[FeatureStore]:
    """FeatureStore on these reports alone, in which report n has row n."""
    with closing(History(state)) as history:
        history.store(reports)
        features = FeatureStore(config, history)
        features.take_in(reports)
        yield features


def require(count: int, fewest: int, what: str) -> None:
    if count < fewest:
        raise UserError(f"the experiment needs {fewest} {what}, and the corpus gives {count}")


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
