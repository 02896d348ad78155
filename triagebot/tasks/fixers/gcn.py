"""A two-layer graph convolutional network: softmax(Â ReLU(Â X W0) W1).

Li, Dong, Xiang et al., "Software Bug Triage Approach Based on Graph Convolutional Neural
Network", J. Wuhan Univ. (Nat. Sci. Ed.) 66(3), 2020.
"""

import numpy as np
from msgspec import Struct

from triagebot.arrays import Array
from triagebot.ml.activations import softmax
from triagebot.tasks.fixers.receptive_field import Graph, ReceptiveField


class Gcn(Struct, frozen=True):
    """Holds the network's weights. It is trained with torch, and runs with numpy."""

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

    def with_classes(self, classes: int, before: Array, after: Array) -> "Gcn":
        """Give it a new output layer, in which the classes numbered `before` live on as `after`."""
        shape = len(self.weights["out"]), classes
        out = np.random.default_rng(0).normal(0, 0.05, shape).astype(np.float32)
        bias = np.zeros(classes, np.float32)
        out[:, after], bias[after] = self.weights["out"][:, before], self.weights["bias"][before]
        return Gcn(self.weights | {"out": out, "bias": bias})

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
        """Train on from these weights. `targets` holds soft labels, of shape (nodes, classes)."""
        from triagebot.tasks.fixers.gcn_training import learn

        field = ReceptiveField.around(graph, nodes)
        return Gcn(learn(self.weights, field, targets, epochs, rate, dropout, decay))

    def probabilities(self, graph: Graph, nodes: Array) -> Array:
        """Return an array of shape (nodes, classes)."""
        return softmax(ReceptiveField.around(graph, nodes).scores(self.weights))
