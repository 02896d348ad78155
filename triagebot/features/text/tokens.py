"""Splits text into stems, in any script."""

import re
import sys
import unicodedata
from collections.abc import Callable
from functools import lru_cache
from importlib.util import find_spec, module_from_spec

# Scripts that put no spaces between words: Thai, Lao, Myanmar, Khmer, kana, Han; and Hangul,
# whose words carry their particles. Pairs of characters stand in for their words.
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
# Vowel signs and points, which `\w` leaves out although they are inside words.
_MARKS = "\u0300-\u036f\u0591-\u05bd\u064b-\u065f\u0900-\u0963\u0966-\u0dff"
_WORD = re.compile(f"[{_UNSPACED}]+|(?:[^\\W{_UNSPACED}]+|[{_MARKS}]+)+")
_IS_UNSPACED = re.compile(f"[{_UNSPACED}]")
_PART = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_FILLER = re.compile(r"[\d_]+")
_LONGEST_WORD = 60  # longer ones are hashes and encoded files
_STOP_WORDS = frozenset(
    re.findall(
        r"\w+",
        """a an the and or but if of to in on at by for from with as is are was were be been being
        am it its this that these those i me my we our you your he she they them their there here
        do does did have has had will would so than then which who what also just s t""",
    )
)


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFKC", text))


def is_unspaced(word: str) -> bool:
    """Tell whether this is a run of a script that puts no spaces between its words."""
    return bool(_IS_UNSPACED.match(word))


@lru_cache(maxsize=200_000)
def stems(word: str) -> tuple[str, ...]:
    """Return the word's stem, then those of its parts if it is an identifier like `readFile`."""
    if _IS_UNSPACED.match(word):
        return tuple(word[n : n + 2] for n in range(max(1, len(word) - 1)))
    if len(word) > _LONGEST_WORD:
        return ()
    parts = _PART.findall(word) if word.isascii() else []
    forms = [word, *(part for part in parts if len(part) > 1)] if len(parts) > 1 else [word]
    return tuple(_porter(form) for form in map(str.casefold, forms) if form not in _STOP_WORDS)


def tokens(text: str) -> list[str]:
    return [stem for word in words(text) for stem in stems(word)]


def spellings(text: str) -> dict[str, str]:
    """Map the stem of each whole word to how the text first spells it."""
    found: dict[str, str] = {}
    for word in words(text):
        if _IS_UNSPACED.match(word):
            found |= {pair: pair for pair in stems(word)}
        elif word.casefold() not in _STOP_WORDS and stems(word):
            found.setdefault(stems(word)[0], word.lower() if word.istitle() else word)
    return found


def unjoined(text: str) -> str:
    """Split `readFile` into `read File`, which a sentence encoder knows better."""
    return _HUMP.sub(" ", text)


def gist(text: str) -> str:
    """Drop the numbers, signs and repeated words, which would fill a sentence encoder's input."""
    kept, seen, fresh = [], set(), True
    for word in words(_FILLER.sub(" ", unjoined(text))):
        # A stop word shares the fate of the word before it: a stack trace has an "at" to a line.
        if (folded := word.casefold()) not in _STOP_WORDS:
            fresh = folded not in seen and (len(word) > 1 or not word.isascii())
            seen.add(folded)
        if fresh:
            kept.append(word)
    return " ".join(kept)


def _load_porter() -> Callable[[str], str]:
    # Importing nltk takes a second, for SciPy and scikit-learn. The stemmer needs only its packages
    # to exist, so they stand empty while it is imported.
    loaded = set(sys.modules)
    for package in "nltk", "nltk.stem":
        if package not in loaded and (spec := find_spec(package)):
            sys.modules[package] = module_from_spec(spec)
    try:
        from nltk.stem.porter import PorterStemmer
    finally:
        for name in sys.modules.keys() - loaded:
            if name.partition(".")[0] == "nltk":
                del sys.modules[name]
    return lru_cache(maxsize=200_000)(PorterStemmer().stem)


_porter = _load_porter()
