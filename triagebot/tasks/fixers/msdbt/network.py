"""MSDBT's network: a BiLSTM over the words and then the community, and self-attention over that."""

import torch
from torch import Tensor, nn

from triagebot.arrays import Array
from triagebot.ml.base_network import BaseNetwork
from triagebot.tasks.fixers.msdbt.presets import Preset

_BATCH = 32
_DROPOUT = 0.2


class Network(BaseNetwork):
    """Reads rows of word numbers followed by people's numbers. Both count from 1; 0 is padding."""

    def __init__(self, preset: Preset, word_vectors: Array, people: int) -> None:
        super().__init__()
        self.preset = preset
        self.words = nn.functional.pad(torch.from_numpy(word_vectors), (0, 0, 1, 0))  # frozen
        # A one-hot row times a matrix is a look-up, and this one brings it to the words' width.
        self.people = nn.Embedding(people + 1, preset.width, padding_idx=0)
        self.lstm = nn.LSTM(preset.width, preset.hidden, bidirectional=True, batch_first=True)
        self.project = nn.Linear(2 * preset.hidden, 3 * preset.heads * preset.head_width)
        self.merge = nn.Linear(preset.heads * preset.head_width, 2 * preset.hidden)
        self.out = nn.Linear(2 * preset.hidden, people)

    def with_people(self, people: int, before: Array, after: Array) -> "Network":
        """Return a copy with other classes, in which those at `before` live on as `after`."""
        network = Network(self.preset, self.words[1:].numpy(), people)
        ours, theirs = self.state_dict(), network.state_dict()
        first_rows = {"people.weight": 1, "out.weight": 0, "out.bias": 0}
        for name, first in first_rows.items():
            theirs[name][after + first] = ours.pop(name)[before + first]
        network.load_state_dict(theirs | ours)
        return network

    def forward(self, sequences: Tensor) -> Tensor:
        """Map (examples, tokens + community) to logits of shape (examples, people)."""
        text, community = sequences.tensor_split([self.preset.tokens], dim=1)
        inputs = torch.cat([self.words[text], self.people(community)], 1)
        states, _ = self.lstm(inputs)
        pooled = nn.functional.dropout(self.attend(states, sequences > 0), _DROPOUT, self.training)
        scores: Tensor = self.out(pooled)
        return scores

    def attend(self, states: Tensor, present: Tensor) -> Tensor:
        """Average multi-head self-attention over the positions that are `present`.

        `states` has the shape (examples, positions, 2 * hidden), and `present` (examples,
        positions).
        """
        parts = self.project(states).unflatten(2, (3, self.preset.heads, -1))
        queries, keys, values = parts.permute(2, 0, 3, 1, 4)
        heads = nn.functional.scaled_dot_product_attention(
            queries, keys, values, attn_mask=~present[:, None, None] * -1e4
        )
        shares = present / present.sum(1, keepdim=True).clamp(min=1)
        merged: Tensor = self.merge((heads * shares[:, None, :, None]).sum(2).flatten(1))
        return merged

    def learn(self, sequences: Array, fixers: Array, drawn: Array) -> None:
        """Learn on from the present weights, from the examples `drawn`, in that order."""
        optimiser = torch.optim.Adam(self.parameters(), self.preset.rate, fused=True)
        batches = torch.from_numpy(drawn).split(_BATCH)  # type: ignore[no-untyped-call]
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0.05, len(batches))
        inputs, wanted = torch.from_numpy(sequences), torch.from_numpy(fixers)
        self.train()
        for batch in batches:
            loss = nn.functional.cross_entropy(self(inputs[batch]), wanted[batch])
            optimiser.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call]
            nn.utils.clip_grad_norm_(self.parameters(), 2)
            optimiser.step()
            schedule.step()

    def probabilities(self, sequences: Array) -> Array:
        self.eval()
        with torch.no_grad():
            batches = torch.from_numpy(sequences).split(_BATCH)  # type: ignore[no-untyped-call]
            return torch.cat([self(batch).softmax(1) for batch in batches]).numpy()
