"""Writes a site: its past, the reports that will arrive, and its config."""

import sys
from argparse import Namespace
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path

import numpy as np
from msgspec.structs import replace

from adapters.exports import read_reports
from adapters.report import Report
from benchmarks.speed.copies import GAP, Copies, varied
from benchmarks.speed.options import parse
from benchmarks.speed.site import Site, write_reports
from benchmarks.speed.stand_in import stored_vectors
from triagebot.clock import wall_clock
from triagebot.demo.sample import generate

_SAMPLE = 1500
_CONFIG = """\
dry_run = false
answer_from = {cut}

[tracker]
kind = "local"

[schedule]
retrain = "off"

[answer]
writes_per_hour = 100_000
"""


def prepare(site: Site, options: Namespace) -> None:
    # The commands go by the wall clock, and would find that an old corpus's people have all left.
    end = wall_clock().replace(microsecond=0) - timedelta(hours=1)
    corpora = [_in_filing_order(path) for path in options.corpora]
    names = ", ".join(path.name for path in options.corpora)
    size, arrivals = options.reports, options.arrivals
    if options.vectors_from:
        copies = Copies(corpora)
        np.save(site.vectors, stored_vectors(copies.originals, options.vectors_from))
        reports, cut = copies.reports(size + arrivals, end), end - (arrivals - 1) * GAP
        about = f"varied copies of {names}"
    elif corpora:
        first = len(corpora[0]) * 3 // 4
        size = size or first
        if size > first or first + arrivals > len(corpora[0]):
            sys.exit(f"{names} is too short: ask for fewer reports, or give --vectors-from")
        reports, cut = _ending_at(end, corpora[0][first - size : first + arrivals], size)
        about = f"from the first three quarters of {names}"
    else:
        size = size or _SAMPLE
        reports, cut = _ending_at(end, generate(size + arrivals).reports, size)
        about = "the demo's sample"
    write_reports(site.past, (report.as_of(cut) for report in islice(reports, size)))
    filed = (report.as_filed() for report in reports)
    write_reports(site.future, (replace(r.untriaged(), severity=r.severity) for r in filed))
    site.config.write_text(_CONFIG.format(cut=cut.isoformat()), encoding="utf-8")
    site.about.write_text(f"{size:,} reports, {about}", encoding="utf-8")


def _in_filing_order(path: Path) -> list[Report]:
    return sorted(read_reports(path), key=lambda report: report.created)


def _ending_at(
    end: datetime, reports: Sequence[Report], size: int
) -> tuple[Iterator[Report], datetime]:
    """The reports moved in time, and the moment at which the first `size` are the past."""
    shift = end - reports[-1].created
    return (varied(report, shift, "", {}) for report in reports), reports[size].created + shift


if __name__ == "__main__":
    given = parse()
    prepare(Site(given.keep), given)
