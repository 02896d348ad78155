"""Imports copies without the encoder: each gets its original's vectors, with a little noise.

All else is the real `triagebot import`, the tokenising and the linking too.
"""

import sqlite3
import sys
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
from msgspec.structs import replace

from adapters.report import Report
from benchmarks.speed.site import Site
from triagebot.arrays import Array
from triagebot.cli.app import app
from triagebot.features.text.encoded_text import EncodedText, encode_text
from triagebot.features.text.encoder import Encoder
from triagebot.storage.text_cache import CHECKSUM_SIZE

_NOISE = 0.02  # in 384 dimensions, it leaves a cosine of about 0.93 with the original
_READINGS = "SELECT id, created, readings.body FROM readings JOIN reports USING (id)"


def stored_vectors(reports: Sequence[Report], states: Sequence[Path]) -> Array:
    """The two vectors of each report. Corpora share ids, so the filing time must match too."""
    decode = msgspec.msgpack.Decoder(EncodedText).decode
    stored: dict[tuple[str, float], bytes] = {}
    for state in states:
        path = (state / "history.sqlite").resolve(strict=True)
        # Even a read-only connection would leave a log file in the folder.
        with closing(sqlite3.connect(f"{path.as_uri()}?immutable=1", uri=True)) as db:
            for id, at, body in db.execute(_READINGS):
                stored[id, at] = decode(body[CHECKSUM_SIZE:]).vectors
    found = [stored.get((report.id, report.created.timestamp()), b"") for report in reports]
    if missing := found.count(b""):
        sys.exit(
            f"--vectors-from lacks {missing:,} reports: import each corpus with the encoder on"
        )
    return np.frombuffer(b"".join(found), np.float16).reshape(len(reports), 2, -1)


def main(site: Site) -> None:
    originals = np.load(site.vectors)

    def read_copy(report: Report, boilerplate: Collection[int], _: Encoder | None) -> EncodedText:
        id = int(report.id)
        noise = np.random.default_rng(id).standard_normal(originals.shape[1:], np.float32)
        vectors = originals[id % len(originals)] + _NOISE * noise
        vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
        return replace(
            encode_text(report, boilerplate, None), vectors=vectors.astype(np.float16).tobytes()
        )

    bypassed = SystemExit("the encoder ran: the stand-in no longer fits how reports are read")
    with (
        patch("triagebot.features.text.corpus_index.encode_text", read_copy),
        patch("triagebot.features.text.encoder.Encoder.token_vectors", side_effect=bypassed),
    ):
        app(["import", str(site.past)])


if __name__ == "__main__":
    main(Site(Path(sys.argv[1])))
