"""The GCN's input and its forward pass, which training and answering share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from triagebot.arrays import Array


@dataclass(frozen=True)
class Graph:
    adjacency: sparse.csr_array  # Â: with self-loops, and normalised
    words: sparse.csr_array  # the nodes' sparse features
    vectors: Array  # and their dense ones


@dataclass(frozen=True)
class ReceptiveField:
    """The part of the graph within two steps of some nodes: all that their outputs depend on.

    Its matrices are scipy's and numpy's, and in training torch's.
    """

    second: Any
    first: Any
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
        """`kept` is the dropout's factor for each hidden unit."""
        hidden = (self.first @ (self.words @ w["words"] + self.vectors @ w["vectors"])).clip(0)
        return (self.second @ (hidden * kept)) @ w["out"] + w["bias"]
