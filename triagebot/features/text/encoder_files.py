"""Finds the encoder's files and identifies them by content, with no download or heavy import."""

import hashlib
import os
from functools import lru_cache
from pathlib import Path

from triagebot.config.learning import EncoderSettings

TOKENIZER = "tokenizer.json"
NO_ENCODER = "off"  # stands in for the digest
DIGEST_PREFIX = "sha256:"


def local_folder(settings: EncoderSettings) -> Path | None:
    """Return the configured folder, or the download in Hugging Face's cache if it is complete."""
    if os.path.isdir(settings.model):  # noqa: PTH112 (Path's raises in an unreadable folder)
        return Path(settings.model)
    # The library's own look-up imports its whole HTTP client.
    from huggingface_hub import constants

    cached = Path(constants.HF_HUB_CACHE) / f"models--{settings.model.replace('/', '--')}"
    try:
        folder = cached / "snapshots" / (cached / "refs" / "main").read_text()
        complete = all((folder / name).is_file() for name in (TOKENIZER, settings.file))
    except OSError:
        return None
    return folder if complete else None


def local_digest(settings: EncoderSettings) -> str | None:
    """Return the digest of the encoder on disk, or None if its files are not at hand."""
    if not settings.enabled:
        return NO_ENCODER
    try:
        folder = local_folder(settings)
        return digest_of(folder / TOKENIZER, folder / settings.file) if folder else None
    except OSError:
        return None


def digest_of(tokenizer: Path, weights: Path) -> str:
    # A large ONNX model keeps its tensors beside it, in `model.onnx_data` or `model.onnx.data`.
    beside = (weights.with_name(weights.name + ending) for ending in ("_data", ".data"))
    whole = hashlib.sha256()
    for path in tokenizer, weights, *filter(Path.exists, beside):
        stat = path.stat()
        whole.update(_hash(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns)))
    return DIGEST_PREFIX + whole.hexdigest()


@lru_cache(maxsize=16)  # the daemon asks at every poll
def _hash(path: Path, _stat: tuple[int, ...]) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
