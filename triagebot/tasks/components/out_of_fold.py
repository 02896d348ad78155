"""Predictions on the training set, for the tasks that learn from them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from triagebot.storage.predictions import Prediction


@dataclass(frozen=True)
class LazyPredictions(Mapping[int, Sequence[Prediction]]):
    """Predicts for a position only when it is looked up, since readers want few of them."""

    predict: Callable[[int], Sequence[Prediction]]
    size: int

    def __getitem__(self, position: int) -> Sequence[Prediction]:
        if not 0 <= position < self.size:
            raise KeyError(position)
        return self.predict(position)

    def __iter__(self) -> Iterator[int]:
        return iter(range(self.size))

    def __len__(self) -> int:
        return self.size
