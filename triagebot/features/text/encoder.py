"""The sentence encoder: an ONNX model from Hugging Face or from a folder."""

import os
from pathlib import Path

import numpy as np

from triagebot.arrays import Array
from triagebot.config.learning import EncoderSettings
from triagebot.errors import UserError
from triagebot.features.text.encoder_files import TOKENIZER, digest_of, local_digest, local_folder

MAX_TOKENS = 128


class Encoder:
    """Encodes one text at a time: in a batch, an int8 model's output depends on the other texts.

    It is safe to call from several threads, which is how many texts are encoded quickly.
    """

    def __init__(self, settings: EncoderSettings) -> None:
        # Both libraries would otherwise report their use to their makers.
        os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        import onnxruntime
        from tokenizers import Tokenizer, Truncation

        options = onnxruntime.SessionOptions()
        # A second thread nearly halves the wait for one text. Idle, it must not spin.
        options.intra_op_num_threads = min(2, os.cpu_count() or 1)
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        try:
            tokenizer_file, weights = _locate(settings)
            self.digest = digest_of(tokenizer_file, weights)
            tokenizer = Tokenizer.from_file(str(tokenizer_file))
            self._session = onnxruntime.InferenceSession(weights, options)
            replaced = self.digest != digest_of(tokenizer_file, weights)
        except Exception as error:  # three libraries, whose errors share no base class
            raise UserError(
                f"cannot load the sentence encoder {settings.model} ({type(error).__name__}): "
                "allow a download from huggingface.co (name a private authority in "
                "$SSL_CERT_FILE), or set encoder.model to a folder that "
                f"holds tokenizer.json and {settings.file}, or set encoder.enabled = false"
            ) from error
        if replaced:
            raise UserError(f"the encoder {settings.model} changed while it was loaded: try again")
        tokenizer.padding = None
        tokenizer.truncation = Truncation(max_length=MAX_TOKENS)
        self._tokenizer = tokenizer.compile()
        self._inputs = [input.name for input in self._session.get_inputs()]

    def token_vectors(self, text: str) -> Array:
        """Return each token's embedding, of shape (tokens, dimensions)."""
        ids = np.array([self._ids(text)], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        vectors: Array = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        return vectors

    def vectors(self, title: str, body: str) -> Array:
        """Embed the title and the whole text in one pass, as unit rows of (2, dimensions)."""
        tokens = self.token_vectors(f"{title}. {body}" if body else title)
        means = np.array([tokens[: len(self._ids(title))].mean(axis=0), tokens.mean(axis=0)])
        means /= np.linalg.norm(means, axis=1, keepdims=True)
        return means

    def _ids(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text[: 16 * MAX_TOKENS]).ids
        return ids


_opened: dict[EncoderSettings, Encoder] = {}


def open_encoder(settings: EncoderSettings) -> Encoder:
    """Return the encoder as it is on disk now. If its files have gone, the loaded one stays."""
    encoder = _opened.get(settings)
    if encoder is None or local_digest(settings) not in (None, encoder.digest):
        encoder = _opened[settings] = Encoder(settings)
    return encoder


def _locate(settings: EncoderSettings) -> tuple[Path, Path]:
    """Return the tokenizer's file and the weights', and download them if they are missing."""
    # Never ask for a newer upload: it would have every report encoded again.
    if folder := local_folder(settings):
        return folder / TOKENIZER, folder / settings.file
    from huggingface_hub import hf_hub_download

    tokenizer, weights = (hf_hub_download(settings.model, f) for f in (TOKENIZER, settings.file))
    return Path(tokenizer), Path(weights)
