"""The text of every report as it was filed, in memory, one row to a report."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from zlib import crc32

import msgspec
import numpy as np

from adapters.report import Report
from triagebot.arrays import Array, grown
from triagebot.config.learning import EncoderSettings
from triagebot.features.text import terms
from triagebot.features.text.encoded_text import EncodedText, count_lines, encode_text, source_of
from triagebot.features.text.encoder import Encoder, open_encoder
from triagebot.features.text.encoder_files import NO_ENCODER
from triagebot.features.text.order import FilingOrder
from triagebot.features.text.postings import Postings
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
        self.ids: list[str] = []
        self.rows: dict[str, int] = {}
        self.order = FilingOrder()
        self.term_counts, self.lines = TermCounts(), TermCounts()
        self.postings = Postings(self.term_counts.rows)
        self.places: Array = np.zeros((0, 2), np.uint32)
        self._summary_hashes: Array = np.zeros(0, np.int64)
        self._settings = encoder
        self._encoder: Encoder | None = None
        self._title_vectors: Array = np.zeros((0, 0), np.float16)
        self._vectors: Array = np.zeros((0, 0), np.float32)
        self._sources: dict[int, bytes] = {}
        self._mentions: dict[int, tuple[str, ...]] = {}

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
        return self._sources.get(row, b"")

    @property
    def filed(self) -> Array:
        return self.order.filed

    @property
    def vectors(self) -> Array:
        """The embeddings of the whole texts have the shape (reports, dimensions)."""
        return self._vectors[: len(self)]

    @property
    def title_vectors(self) -> Array:
        """The embeddings of the summaries have the shape (reports, dimensions)."""
        return self._title_vectors[: len(self)]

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
        self.places = grown(self.places, len(self))
        self.places[rows] = np.reshape([_place(report) for report in reports], (-1, 2))
        self._summary_hashes = grown(self._summary_hashes, len(self))
        self._summary_hashes[rows] = [_summary_hash(report) for report in reports]

        stored: dict[int, EncodedText] = {}
        missing: dict[int, Report] = {}
        for row, report in zip(rows.tolist(), reports, strict=True):
            source = source_of(report, self.encoder_digest)
            if source == self._sources.get(row):
                continue
            if body := self.cache.get(report.id, source):
                stored[row], self._sources[row] = _decode(body), source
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
            self._sources.pop(row, None)

    def same_summary(self, report: Report, text: Text) -> list[int]:
        """Return the rows of the older reports with this one's summary, oldest first."""
        older = self.order.older_than(text.filed, text.row).rows
        return [*older[self._summary_hashes.take(older) == _summary_hash(report)].tolist()]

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
            self._title_vectors[row].astype(np.float32),
            self._vectors[row],
            self._mentions[row],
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
                self._sources.update((row, source_of(missing[row], digest)) for row in done)
                if self.saving:
                    self.cache.store(
                        (self.ids[row], self._sources[row], msgspec.msgpack.encode(encoded))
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
        if not len(self._vectors):
            self._title_vectors = self._title_vectors.reshape(0, vectors.shape[2])
            self._vectors = self._vectors.reshape(0, vectors.shape[2])
        self._title_vectors = grown(self._title_vectors, len(self))
        self._vectors = grown(self._vectors, len(self))
        self._title_vectors[rows], self._vectors[rows] = vectors[:, 0], vectors[:, 1]
        self._mentions.update((row, encoded.mentions) for row, encoded in encoded_texts.items())


def _summary_hash(report: Report) -> int:
    return hash(" ".join(report.summary.casefold().split()))


def _place(report: Report) -> tuple[int, int]:
    product = crc32(f"{report.product}".casefold().encode())
    return product, crc32(f"{report.component}".casefold().encode(), product)


def _vectors_of(encoded_texts: Sequence[EncodedText]) -> Array:
    """Return the summary's and the whole text's embeddings, of shape (texts, 2, dimensions)."""
    flat = np.frombuffer(b"".join(encoded.vectors for encoded in encoded_texts), np.float16)
    return flat.reshape(len(encoded_texts), 2, len(flat) // len(encoded_texts) // 2)
