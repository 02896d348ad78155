"""A two-layer graph convolutional network: softmax(Â ReLU(Â X W0) W1).

Li, Dong, Xiang et al., "Software Bug Triage Approach Based on Graph Convolutional Neural
Network", J. Wuhan Univ. (Nat. Sci. Ed.) 66(3), 2020.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from msgspec import Struct
from scipy import sparse
from torch import Tensor

from triagebot.arrays import Array


@dataclass(frozen=True)
class Graph:
    adjacency: sparse.csr_array  # Â: with self-loops, and normalised
    words: sparse.csr_array  # the nodes' sparse features
    vectors: Array  # and their dense ones


def normalised(edges: sparse.csr_array) -> sparse.csr_array:
    """Â. An undirected graph gets D^-1/2 (A + I) D^-1/2.

    A directed one gets D^-1 (A + I), so that a new node changes nothing for those it points at.
    """
    looped = sparse.csr_array(edges + sparse.eye_array(edges.shape[0]), dtype=np.float32)
    degree = looped.sum(axis=1)
    if (edges != edges.T).nnz:
        return sparse.csr_array(sparse.diags_array(1 / degree) @ looped)
    scale = sparse.diags_array(degree**-0.5)
    return sparse.csr_array(scale @ looped @ scale)


class Gcn(Struct, frozen=True):
    weights: dict[str, np.ndarray]

    @classmethod
    def untrained(cls, graph: Graph, width: int, classes: int) -> "Gcn":
        random = np.random.default_rng(0)
        shapes = {
            "words": (graph.words.shape[1], width),
            "vectors": (graph.vectors.shape[1], width),
            "out": (width, classes),
        }
        weights = {name: random.normal(0, 0.05, shape) for name, shape in shapes.items()}
        weights["bias"] = np.zeros(classes)
        return cls({name: weight.astype(np.float32) for name, weight in weights.items()})

    def trained(
        self,
        graph: Graph,
        nodes: Array,
        targets: Array,
        *,
        epochs: int,
        rate: float = 0.01,
        dropout: float = 0.5,
        decay: float = 0.0,
    ) -> "Gcn":
        """Learn on from these weights. `targets` holds a weight for each of `nodes` and class."""
        generator = torch.Generator().manual_seed(0)
        weights = {n: torch.tensor(w, requires_grad=True) for n, w in self.weights.items()}
        optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=decay, fused=True)
        field = _Field(graph, nodes)
        wanted = torch.from_numpy((targets / targets.sum()).astype(np.float32))
        for _ in range(epochs):
            scores = field.scores(weights, dropout, generator)
            optimiser.zero_grad()
            (-(scores.log_softmax(1) * wanted).sum()).backward()  # type: ignore[no-untyped-call]
            optimiser.step()
        return Gcn({name: weight.detach().numpy() for name, weight in weights.items()})

    def probabilities(self, graph: Graph, nodes: Array) -> Array:
        weights = {name: torch.from_numpy(weight) for name, weight in self.weights.items()}
        return _Field(graph, nodes).scores(weights).softmax(1).numpy()


class _Field:
    """The part of the graph within two steps of some nodes: all that their outputs depend on."""

    def __init__(self, graph: Graph, nodes: Array) -> None:
        second = graph.adjacency[nodes]
        one_step = np.unique(second.indices)
        first = graph.adjacency[one_step]
        two_steps = np.unique(first.indices)
        self._second = _Constant(second[:, one_step])
        self._first = _Constant(first[:, two_steps])
        self._words = _Constant(graph.words[two_steps])
        self._vectors = torch.from_numpy(graph.vectors[two_steps])

    def scores(
        self, w: dict[str, Tensor], dropout: float = 0, generator: torch.Generator | None = None
    ) -> Tensor:
        hidden = (self._first @ (self._words @ w["words"] + self._vectors @ w["vectors"])).relu()
        if dropout:
            kept = torch.rand(hidden.shape, generator=generator) > dropout
            hidden = hidden * kept / (1 - dropout)
        return (self._second @ hidden) @ w["out"] + w["bias"]


class _Constant:
    """A sparse matrix that keeps its transpose, which torch would make anew for each gradient."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._matrix = matrix
        self.forward = _tensor(matrix)
        self.backward: Tensor | None = None

    def __matmul__(self, dense: Tensor) -> Tensor:
        if dense.requires_grad and self.backward is None:
            self.backward = _tensor(self._matrix.T.tocsr())
        product: Tensor = _Product.apply(dense, self)  # type: ignore[no-untyped-call]
        return product


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, dense: Tensor, constant: _Constant) -> Tensor:
        context.constant = constant
        return constant.forward @ dense

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return context.constant.backward @ gradients[0], None


def _tensor(matrix: sparse.csr_array) -> Tensor:
    starts, columns = (torch.from_numpy(a).int() for a in (matrix.indptr, matrix.indices))
    with warnings.catch_warnings(action="ignore"):  # "sparse CSR support is in beta"
        return torch.sparse_csr_tensor(starts, columns, torch.from_numpy(matrix.data), matrix.shape)
