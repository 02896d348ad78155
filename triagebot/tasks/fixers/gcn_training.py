"""Finds the weights of the GCN."""

import warnings
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from triagebot.arrays import Array
from triagebot.tasks.fixers.receptive_field import ReceptiveField


def learn(
    start: dict[str, Array],
    field: ReceptiveField,
    targets: Array,
    epochs: int,
    rate: float,
    dropout: float,
    decay: float,
) -> dict[str, Array]:
    """Minimise the cross-entropy with `targets`, (nodes, classes), in one batch an epoch."""
    generator = torch.Generator().manual_seed(0)
    weights = {name: torch.tensor(weight, requires_grad=True) for name, weight in start.items()}
    optimiser = torch.optim.AdamW(weights.values(), rate, weight_decay=decay, fused=True)
    hidden = field.first.shape[0], len(start["out"])
    second, first, words = map(_Constant, (field.second, field.first, field.words))
    field = ReceptiveField(second, first, words, torch.from_numpy(field.vectors))
    wanted = torch.from_numpy((targets / targets.sum()).astype(np.float32))
    for _ in range(epochs):
        kept = (torch.rand(hidden, generator=generator) >= dropout) / (1 - dropout)
        optimiser.zero_grad()
        (-(field.scores(weights, kept).log_softmax(1) * wanted).sum()).backward()
        optimiser.step()
    return {name: weight.detach().numpy() for name, weight in weights.items()}


class _Constant:
    """Keeps a sparse matrix with its transpose, which torch would make anew for each gradient."""

    def __init__(self, matrix: sparse.csr_array) -> None:
        self.forward, self.backward = _tensor(matrix), _tensor(matrix.T.tocsr())

    def __matmul__(self, dense: Tensor) -> Tensor:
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
