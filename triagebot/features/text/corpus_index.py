"""The text of every report as it was filed, one row to a report."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from hashlib import blake2b
from zlib import crc32

import msgspec
import numpy as np
from msgspec import Struct, field

from adapters.report import Report
from triagebot.arrays import Array, Growing, growing
from triagebot.config.learning import EncoderSettings
from triagebot.features.text import terms
from triagebot.features.text.encoded_text import (
    SOURCE_SIZE,
    EncodedText,
    count_lines,
    encode_text,
    source_of,
)
from triagebot.features.text.encoder import Encoder, open_encoder
from triagebot.features.text.encoder_files import NO_ENCODER
from triagebot.features.text.order import FilingOrder
from triagebot.features.text.postings import Postings, Segment
from triagebot.features.text.term_counts import TermCounts
from triagebot.storage.text_cache import TextCache
from triagebot.terminal import progress

_BOILERPLATE_FROM = 30  # a line that this many earlier reports hold is part of a template
LEARNING_SPAN = 30_000  # the newest reports train the models; all can be found as duplicates
_SAVE_EVERY = 512  # reports; an interrupted import loses no more
_decode = msgspec.msgpack.Decoder(EncodedText).decode


@dataclass(frozen=True)
class Text:
    """Holds one report's encoded text, and its place in time."""

    row: int  # one past the last, for a report that the index does not hold
    filed: float
    place: Array  # hashes of its product and its component
    term_counts: Array  # (terms,), packed as in `terms`
    lines: Array  # the same, for whole lines
    title_vector: Array  # (dimensions,), and empty with the encoder off
    vector: Array  # the same, of the whole text
    mentions: tuple[str, ...]
    held: bool = True  # false where it is not the text that the index has in this row


class IndexData(Struct):
    """Holds all that a `CorpusIndex` knows, in a form that can be stored. Most is by row."""

    ids: list[str] = []
    order: FilingOrder = field(default_factory=FilingOrder)
    term_counts: TermCounts = field(default_factory=TermCounts)
    lines: TermCounts = field(default_factory=TermCounts)
    segments: list[Segment] = []
    places: Growing = growing(np.uint32, 2)
    summary_hashes: Growing = growing(np.int64)
    sources: Growing = growing(f"V{SOURCE_SIZE}")
    title_vectors: Growing = growing(np.float16, 0)
    vectors: Growing = growing(np.float32, 0)
    mentions: dict[int, tuple[str, ...]] = {}


class CorpusIndex:
    """Holds every report's term counts and embeddings, and an inverted index of the words."""

    def __init__(
        self,
        encoder: EncoderSettings,
        cache: TextCache,
        heartbeat: Callable[[], None] = lambda: None,
    ) -> None:
        self.heartbeat = heartbeat  # called during long work, to show that it is not stuck
        self.cache = cache
        self.saving = True  # until it holds reports that the history does not
        self._settings = encoder
        self._encoder: Encoder | None = None
        self.load(IndexData())

    def load(self, data: IndexData) -> None:
        """Hold these reports in place of all others."""
        self._data = data
        self.ids, self.order = data.ids, data.order
        self.rows = dict(zip(data.ids, range(len(data.ids)), strict=True))
        self.term_counts, self.lines = data.term_counts, data.lines
        self.postings = Postings(self.term_counts.rows, data.segments)

    def data(self) -> IndexData:
        """Return what it holds, with all done that the next new report would wait for."""
        self.postings.flush()
        for counts in self.term_counts, self.lines:
            counts.count_only(self.order.older_than(np.inf, len(self)))
        return self._data

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def encoder(self) -> Encoder | None:
        """The encoder is loaded at first use and kept, so that all vectors come from one."""
        if self._encoder is None and self._settings.enabled:
            self._encoder = open_encoder(self._settings)
        return self._encoder

    @property
    def encoder_digest(self) -> str:
        return self.encoder.digest if self.encoder else NO_ENCODER

    def encoder_was_replaced(self) -> bool:
        """Tell whether the files on disk hold another encoder than the one in use."""
        return bool(self._encoder) and open_encoder(self._settings).digest != self.encoder_digest

    def source(self, row: int) -> bytes:
        """Return the digest of the text and the encoder behind this row."""
        sources = self._data.sources.values
        return sources.item(row) if row < len(sources) else b""

    @property
    def filed(self) -> Array:
        return self.order.filed

    @property
    def places(self) -> Array:
        """The hashes of each report's product and component have the shape (reports, 2)."""
        return self._data.places.values

    @property
    def vectors(self) -> Array:
        """The embeddings of the whole texts have the shape (reports, dimensions)."""
        return self._data.vectors.values

    @property
    def title_vectors(self) -> Array:
        """The embeddings of the summaries have the shape (reports, dimensions)."""
        return self._data.title_vectors.values

    def learning_rows(self) -> list[int]:
        """Return the rows of the reports that models are trained on, oldest first."""
        rows: list[int] = self.order.rows[-LEARNING_SPAN:].tolist()
        return rows

    def take_in(self, reports: Sequence[Report]) -> Array:
        """Add or replace these reports, given as filed and in filing order. Returns their rows."""
        for report in reports:
            if self.rows.setdefault(report.id, len(self)) == len(self):
                self.ids.append(report.id)
        rows = np.array([self.rows[report.id] for report in reports], np.int64)
        self.order.set(rows, np.array([report.created.timestamp() for report in reports]))
        self._data.places.put(rows, np.reshape([_place(report) for report in reports], (-1, 2)))
        self._data.summary_hashes.put(rows, [_summary_hash(report) for report in reports])
        sources = self._data.sources.reach(len(self))

        stored: dict[int, EncodedText] = {}
        missing: dict[int, Report] = {}
        for row, report in zip(rows.tolist(), reports, strict=True):
            source = source_of(report, self.encoder_digest)
            if source == self.source(row):
                continue
            if body := self.cache.get(report.id, source):
                stored[row], sources[row] = _decode(body), source
            else:
                missing[row] = report
        self.lines.put(np.fromiter(stored, np.int64), [r.lines for r in stored.values()])
        self._put_encoded(stored)
        for _ in progress(self._encode_all(missing), "Encoding reports", len(missing)):
            pass
        return rows

    def remove(self, id: str) -> None:
        if (row := self.rows.get(id)) is not None:
            self.order.set(np.array([row]), np.array([np.inf]))
            self._data.sources.values[row] = bytes(SOURCE_SIZE)

    def same_summary(self, report: Report, text: Text) -> list[int]:
        """Return the rows of the older reports with this one's summary, oldest first."""
        older = self.order.older_than(text.filed, text.row).rows
        same = self._data.summary_hashes.values.take(older) == _summary_hash(report)
        return [*older[same].tolist()]

    def count_before(self, text: Text) -> None:
        """Set the document frequencies to what they were when this text was filed."""
        older = self.order.older_than(text.filed, text.row)
        self.term_counts.count_only(older)
        self.lines.count_only(older)

    def text(self, row: int) -> Text:
        return Text(
            row,
            self.filed[row],
            self.places[row],
            self.term_counts.rows[row],
            self.lines.rows[row],
            self.title_vectors[row].astype(np.float32),
            self.vectors[row],
            self._data.mentions.get(row, ()),
        )

    def text_of(self, report: Report) -> Text:
        """Return the report's present text, which is encoded now unless it is the one held."""
        row = self.rows.get(report.id, len(self))
        filed = report.created.timestamp()
        if self.source(row) == source_of(report, self.encoder_digest) and self.filed[row] == filed:
            return self.text(row)
        encoded = encode_text(
            report, self._boilerplate(count_lines(report), filed, row), self.encoder
        )
        title_vector, vector = _vectors_of([encoded])[0].astype(np.float32)
        term_counts, lines = (
            np.frombuffer(part, np.uint32) for part in (encoded.term_counts, encoded.lines)
        )
        place = np.array(_place(report))
        return Text(
            row, filed, place, term_counts, lines, title_vector, vector, encoded.mentions, False
        )

    def without_boilerplate(self, text: Text, description: str) -> str:
        """Return the text's description without the lines that many older reports hold."""
        common = self._boilerplate(text.lines, text.filed, text.row)
        return "\n".join(line for line, term in terms.lines_of(description) if term not in common)

    def _boilerplate(self, lines: Array, filed: float, row: int) -> set[int]:
        """Find template lines by older reports alone, so that a stored encoding stays valid."""
        self.lines.count_only(self.order.older_than(filed, row))
        ids = terms.ids(lines)
        return set(ids[self.lines.doc_freq(ids) >= _BOILERPLATE_FROM].tolist())

    def _encode_all(self, missing: dict[int, Report]) -> Iterator[None]:
        """Encode and store these reports, and yield once for each."""
        if not missing:
            return
        rows = list(missing)
        self.lines.put(
            np.array(rows), [count_lines(report).tobytes() for report in missing.values()]
        )
        digest = self.encoder_digest
        with ThreadPoolExecutor(os.cpu_count() if self.encoder else 1) as threads:
            for start in range(0, len(rows), _SAVE_EVERY):
                jobs, done = {}, {}
                for row in rows[start : start + _SAVE_EVERY]:
                    skip = self._boilerplate(self.lines.rows[row], self.filed[row], row)
                    jobs[row] = threads.submit(encode_text, missing[row], skip, self.encoder)
                for row, job in jobs.items():
                    done[row] = job.result()
                    yield
                self._put_encoded(done)
                for row in done:
                    self._data.sources.values[row] = source_of(missing[row], digest)
                if self.saving:
                    self.cache.store(
                        (self.ids[row], self.source(row), msgspec.msgpack.encode(encoded))
                        for row, encoded in done.items()
                    )
                self.heartbeat()

    def _put_encoded(self, encoded_texts: dict[int, EncodedText]) -> None:
        if not encoded_texts:
            return
        rows = np.fromiter(encoded_texts, np.int64)
        self.term_counts.put(rows, [encoded.term_counts for encoded in encoded_texts.values()])
        self.postings.note(rows)
        vectors = _vectors_of(list(encoded_texts.values()))
        data = self._data
        if not len(self.vectors):  # only now is their width known
            data.title_vectors = Growing.of(np.float16, vectors.shape[2])
            data.vectors = Growing.of(np.float32, vectors.shape[2])
        data.title_vectors.reach(len(self))[rows] = vectors[:, 0]
        data.vectors.reach(len(self))[rows] = vectors[:, 1]
        for row, encoded in encoded_texts.items():
            if encoded.mentions or row in data.mentions:
                data.mentions[row] = encoded.mentions


def _summary_hash(report: Report) -> int:
    summary = " ".join(report.summary.casefold().split())
    return int.from_bytes(blake2b(summary.encode(), digest_size=8).digest(), signed=True)


def _place(report: Report) -> tuple[int, int]:
    product = crc32(f"{report.product}".casefold().encode())
    return product, crc32(f"{report.component}".casefold().encode(), product)


def _vectors_of(encoded_texts: Sequence[EncodedText]) -> Array:
    """Return the summary's and the whole text's embeddings, of shape (texts, 2, dimensions)."""
    flat = np.frombuffer(b"".join(encoded.vectors for encoded in encoded_texts), np.float16)
    return flat.reshape(len(encoded_texts), 2, len(flat) // len(encoded_texts) // 2)
