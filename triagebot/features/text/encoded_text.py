"""All that is computed from one report's text."""

from collections import Counter
from collections.abc import Collection
from hashlib import blake2b

import numpy as np
from msgspec import Struct

from adapters.report import Report
from triagebot.arrays import Array
from triagebot.features.text import terms
from triagebot.features.text.encoder import Encoder
from triagebot.features.text.tokens import gist, unjoined

# Raise this when a change here, in `terms` or in `tokens` alters how a text is encoded.
FORMAT = 2
SOURCE_SIZE = 12  # bytes
_MOST_ENCODED = 3000  # characters of a description; their gist nearly always fills the encoder


class EncodedText(Struct, frozen=True, array_like=True, gc=False):
    """Holds a text's terms and embeddings as bytes, so that thousands join into one array."""

    term_counts: bytes
    lines: bytes  # term counts too, with the boilerplate
    vectors: bytes  # of the summary, then of the whole; empty with the encoder off
    mentions: tuple[str, ...]


def source_of(report: Report, encoder_digest: str) -> bytes:
    """Return a digest of all that the encoded text depends on."""
    text = f"{FORMAT}\0{encoder_digest}\0{report.summary}\0{report.description or ''}"
    return blake2b(text.encode(), digest_size=SOURCE_SIZE).digest()


def count_lines(report: Report) -> Array:
    return terms.packed(Counter(term for _, term in terms.lines_of(report.description)))


def encode_text(
    report: Report, boilerplate: Collection[int], encoder: Encoder | None
) -> EncodedText:
    """Encode the report's text, without the lines whose terms are in `boilerplate`."""
    lines = terms.lines_of(report.description)
    body = "\n".join(line for line, term in lines if term not in boilerplate)
    vectors = np.zeros(0)
    if encoder:
        vectors = encoder.vectors(unjoined(report.summary), gist(body[:_MOST_ENCODED]))
    return EncodedText(
        term_counts=terms.count_terms(report.summary, body).tobytes(),
        lines=terms.packed(Counter(term for _, term in lines)).tobytes(),
        vectors=vectors.astype(np.float16).tobytes(),
        mentions=terms.mentions(f"{report.summary}\n{report.description or ''}"),
    )
