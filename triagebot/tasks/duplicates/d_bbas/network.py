"""The Siamese network's one tower: two BiLSTM layers, word attention and a highway layer."""

import numpy as np
import torch
from torch import Tensor, nn

from triagebot.arrays import Array
from triagebot.ml.base_network import BaseNetwork

_HIDDEN = 64
_BATCH = 32
_RATE = 0.002
_DROPOUT = 0.2


class Tower(BaseNetwork):
    """Embeds a summary. Both sides of the Siamese network share this one tower."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.lstm = nn.LSTM(width, _HIDDEN, num_layers=2, bidirectional=True, batch_first=True)
        self.attention = nn.Linear(2 * _HIDDEN, 2 * _HIDDEN)
        self.context = nn.Linear(2 * _HIDDEN, 1, bias=False)
        self.transform = nn.Linear(2 * _HIDDEN, 2 * _HIDDEN)
        self.gate = nn.Linear(2 * _HIDDEN, 2 * _HIDDEN)
        # At first the highway passes its input on, and no bias makes all summaries look alike.
        for name, parameter in self.named_parameters():
            if "bias" in name:
                nn.init.constant_(parameter, -2 if name == "gate.bias" else 0)

    @classmethod
    def holding(cls, weights: dict[str, Array]) -> "Tower":
        tower = cls(weights["lstm.weight_ih_l0"].shape[1])
        tower.load_state_dict({name: torch.from_numpy(w) for name, w in weights.items()})
        return tower.eval().requires_grad_(False)

    def forward(self, tokens: Tensor) -> Tensor:
        """Map (texts, tokens, width), padded with zeros, to one unit vector for each text."""
        states, _ = self.lstm(nn.functional.dropout(tokens, _DROPOUT, self.training))
        relevance = self.context(self.attention(states).tanh())
        shares = relevance.masked_fill(~tokens.any(2, keepdim=True), -1e4).softmax(1)
        sentence = (shares * states).sum(1)
        gate = self.gate(sentence).sigmoid()
        highway = gate * self.transform(sentence).relu() + (1 - gate) * sentence
        return nn.functional.normalize(highway, dim=1)

    def vector(self, tokens: Array) -> Array:
        return self.forward(torch.from_numpy(tokens[None]).float())[0].numpy()


def learn(tokens: Array, pairs: Array, same: Array, epochs: int) -> dict[str, Array]:
    """Train a tower by logistic loss on the cosine of each pair, and return its weights.

    `tokens` has the shape (texts, tokens, width). `pairs`, (pairs, 2), holds indices into it, and
    `same`, (pairs,), the labels.
    """
    with torch.random.fork_rng():
        torch.manual_seed(0)
        tower = Tower(tokens.shape[2])
        line = torch.tensor([6.0, -4.0], requires_grad=True)  # from a cosine to log odds
        optimiser = torch.optim.Adam([*tower.parameters(), line], _RATE, fused=True)
        random = np.random.default_rng(0)
        for _ in range(epochs):
            order = random.permutation(len(pairs))
            for start in range(0, len(order), _BATCH):
                batch = order[start : start + _BATCH]
                texts = torch.from_numpy(tokens[pairs[batch].T.ravel()]).float()
                ours, theirs = tower(texts).chunk(2)
                odds = line[0] * (ours * theirs).sum(1) + line[1]
                wanted = torch.from_numpy(same[batch]).float()
                loss = nn.functional.binary_cross_entropy_with_logits(odds, wanted)
                optimiser.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                optimiser.step()
    return {name: weight.numpy() for name, weight in tower.state_dict().items()}
