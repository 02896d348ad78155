"""Copies of the default encoder in folders, and ways to change their content."""

import json
import shutil

from huggingface_hub import hf_hub_download, try_to_load_from_cache

from triagebot.config.learning import EncoderSettings

STOCK = EncoderSettings()


def copy_encoder(folder):
    for name in "tokenizer.json", STOCK.file:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        stock = try_to_load_from_cache(STOCK.model, name) or hf_hub_download(STOCK.model, name)
        shutil.copyfile(stock, folder / name)
    return folder


def change_weights(folder):
    """Add a doc string, which is field 6 of an ONNX model."""
    with (folder / STOCK.file).open("ab") as weights:
        weights.write(b"\x32\x03new")


def change_tokenizer(folder):
    """Give each word the number of another, which changes every vector."""
    path = folder / "tokenizer.json"
    tokenizer = json.loads(path.read_bytes())
    vocabulary = tokenizer["model"]["vocab"]
    words = [word for word in vocabulary if word.isalpha()]
    vocabulary.update(zip(words, [vocabulary[word] for word in reversed(words)], strict=True))
    path.write_text(json.dumps(tokenizer))
