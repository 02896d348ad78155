"""The GCN's input and its forward pass, which training and answering share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from triagebot.arrays import Array


@dataclass(frozen=True)
class Graph:
    """Holds the edges and the node features that the GCN reads."""

    adjacency: sparse.csr_array  # Â, (nodes, nodes): with self-loops, and normalised
    words: sparse.csr_array  # (nodes, sparse features)
    vectors: Array  # (nodes, dense features)


@dataclass(frozen=True)
class ReceptiveField:
    """Holds the graph within two steps of some nodes: all that their outputs depend on.

    Its matrices are scipy's and numpy's, and in training torch's.
    """

    second: Any  # (nodes, those within one step)
    first: Any  # (those within one step, those within two)
    words: Any
    vectors: Any

    @classmethod
    def around(cls, graph: Graph, nodes: Array) -> "ReceptiveField":
        second = graph.adjacency[nodes]
        one_step = np.unique(second.indices)
        first = graph.adjacency[one_step]
        two_steps = np.unique(first.indices)
        features = graph.words[two_steps], graph.vectors[two_steps]
        return cls(second[:, one_step], first[:, two_steps], *features)

    def scores(self, w: Mapping[str, Any], kept: Any = 1) -> Any:
        """Return logits of shape (nodes, classes). `kept` is the hidden layer's dropout mask."""
        hidden = (self.first @ (self.words @ w["words"] + self.vectors @ w["vectors"])).clip(0)
        return (self.second @ (hidden * kept)) @ w["out"] + w["bias"]
