"""Numbers the places, and keeps their names and the words in those."""

import numpy as np
from msgspec import Struct, field

from triagebot.arrays import Array, Ragged, ragged
from triagebot.features.event_logs import Codes
from triagebot.features.places import ProductAndComponent
from triagebot.features.text import terms
from triagebot.features.text.tokens import tokens

NOWHERE = 0  # the code of every place that lacks a component


class PlaceIndex(Struct):
    """The codes ignore case, and hold within one index."""

    names: list[ProductAndComponent] = field(default_factory=lambda: [(None, None)])
    _codes: dict[tuple[str, str], int] = {}
    _product_codes: Codes[str] = field(default_factory=lambda: Codes([""]))
    _products: np.ndarray = field(default_factory=lambda: np.zeros(1, np.int64))
    _words: Ragged = ragged(np.int64)
    _read: int = 0  # how many of the names are in `_words`

    def __len__(self) -> int:
        return len(self.names)

    def code(self, product: str | None, component: str | None, *, respell: bool = False) -> int:
        """Return the place's code. With `respell`, this spelling replaces an earlier one."""
        if not component:
            return NOWHERE
        code = self._codes.setdefault(((product or "").casefold(), component.casefold()), len(self))
        if code == len(self):
            self.names.append((product, component))
            self._products = np.append(self._products, self.product(product))
        elif respell:
            self.names[code] = product, component
        return code

    def product(self, name: str | None) -> int:
        return self._product_codes[(name or "").casefold()]

    @property
    def products(self) -> Array:
        """The code of each place's product."""
        return self._products

    def words(self) -> tuple[Array, Array]:
        """Return the terms of all the components' names, and for each the code of its place."""
        for code in range(self._read, len(self)):
            stems = dict.fromkeys(tokens(self.names[code][1] or ""))
            ids = np.array([terms.term(terms.Kind.WORD, stem) for stem in stems], np.int64)
            self._words.put(np.array([code]), ids, [len(ids)])
        self._read = len(self)
        return self._words.gather(np.arange(len(self)))
