"""TabSim written the obvious way, from torch's own layers: the baseline for speed and the oracle for tests.

It runs every padded cell of both tables of every pair, and torch's dense RMSprop.
"""

import copy

import torch
from torch import nn

from twinbench.methods.tables.tabsim.network.tabular import Attention, Convolution, Sequences
from twinbench.methods.tables.tabsim.shortcuts.batch_norm import EPSILON, momentum
from twinbench.methods.tables.tabsim.training import batches


def as_torch_lstm(fast):
    """The weights of a fast Bi-LSTM under nn.LSTM's names, for each direction."""

    def reorder(rows):
        admit, keep, emit, candidate = rows.chunk(4)
        return torch.cat([admit, keep, candidate, emit])

    for weight, bias, recurrent in zip(
        fast.input.weight.chunk(2), fast.input.bias.chunk(2), fast.recurrent, strict=True
    ):
        yield {
            "weight_ih_l0": reorder(weight),
            "weight_hh_l0": reorder(recurrent.T),
            "bias_ih_l0": reorder(bias),
            "bias_hh_l0": torch.zeros_like(bias),
        }


class PlainBiLstm(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.directions = nn.ModuleList()
        for weights in as_torch_lstm(fast):
            lstm = nn.LSTM(fast.input.in_features, fast.units, batch_first=True, dtype=fast.recurrent.dtype)
            lstm.load_state_dict(weights)
            lstm.bias_hh_l0.requires_grad_(False)  # Keras has one bias
            self.directions.append(lstm)

    def forward(self, items, mask, embed=lambda items: items):
        """Each direction's state after its last real item. `mask` is (sequences, steps)."""
        rows, lengths = torch.arange(len(mask)), mask.sum(dim=1)
        steps, states = torch.arange(mask.shape[1]), []
        for lstm, order in zip(self.directions, (steps, -steps), strict=True):
            real_first = torch.where(mask, order, len(steps)).argsort(dim=1)
            states.append(lstm(embed(items[rows[:, None], real_first]))[0][rows, lengths - 1])
        return torch.cat(states, dim=1) * (lengths > 0)[:, None]


class PlainText(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.embedding = nn.Embedding.from_pretrained(
            fast.embedding.weight.detach().clone(), False, padding_idx=0
        )
        self.lstm = PlainBiLstm(fast.lstm)

    def forward(self, ids):
        return self.lstm(ids, ids != 0, self.embedding)


class PlainMlp(nn.Module):
    def __init__(self, fast):
        super().__init__()
        dtype = fast.dense.weight.dtype
        self.dense = nn.Linear(fast.dense.in_features, fast.dense.out_features, dtype=dtype)
        self.norm = nn.BatchNorm1d(fast.dense.out_features, EPSILON, dtype=dtype)
        self.load_state_dict(fast.state_dict(), strict=False)

    def forward(self, rows):
        self.norm.momentum = momentum(int(self.norm.num_batches_tracked) + 1)
        return self.norm(self.dense(rows)).relu()


class PlainAttention(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.mean = fast.mean
        self.cell_attention, self.column_attention = copy.deepcopy(
            [fast.cell_attention, fast.column_attention]
        )
        self.column_mlp, self.table_mlp = PlainMlp(fast.column_mlp), PlainMlp(fast.table_mlp)

    def forward(self, cells, filled):
        columns = self.column_mlp(self.attend(cells.flatten(0, 1), self.cell_attention))
        return self.table_mlp(self.attend(columns.unflatten(0, cells.shape[:2]), self.column_attention))

    def attend(self, members, attention):
        affinity = torch.sigmoid(members @ attention.weight @ members.mT + attention.bias)
        attended = affinity.softmax(-1) @ members
        return attended.mean(1) if self.mean else attended.flatten(1)


class PlainSequences(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.column_lstm = PlainBiLstm(fast.column_lstm)
        self.table_lstm = PlainBiLstm(fast.table_lstm)
        self.table_mlp = PlainMlp(fast.table_mlp)

    def forward(self, cells, filled):
        columns = self.column_lstm(cells.flatten(0, 1), filled.flatten(0, 1)).unflatten(0, cells.shape[:2])
        return self.table_mlp(self.table_lstm(columns, filled.any(dim=2)))


class PlainConvolution(nn.Module):
    def __init__(self, fast):
        super().__init__()
        self.convolution = copy.deepcopy(fast.convolution)
        self.table_mlp = PlainMlp(fast.table_mlp)

    def forward(self, cells, filled):
        return self.table_mlp(self.convolution(cells.permute(0, 3, 1, 2)).relu().flatten(1))


PLAIN = {Attention: PlainAttention, Sequences: PlainSequences, Convolution: PlainConvolution}


class PlainNetwork(nn.Module):
    """Starts from a copy of a fast network's weights."""

    def __init__(self, fast):
        super().__init__()
        self.captions = PlainText(fast.caption) if fast.caption else None
        self.cells = PlainText(fast.cell)
        self.table = PLAIN[type(fast.tabular)](fast.tabular)

    def forward(self, captions, cells):
        """Distances, from token ids: (pairs, 2, 12) and (pairs, 2, columns, rows, 4)."""
        cells = cells.flatten(0, 1)
        encoded = self.cells(cells.flatten(0, 2)).unflatten(0, cells.shape[:3])
        vectors = self.table(encoded, cells.any(dim=3))
        if self.captions:
            vectors = torch.cat([self.captions(captions.flatten(0, 1)), vectors], dim=1)
        return (vectors[0::2] - vectors[1::2]).square().sum(dim=1).clamp(min=1e-7).sqrt()


def plain_loss(distance, similar):
    y = (~similar).to(distance.dtype)
    return ((1 - y) * distance**2 / 2 + y * (1 - distance).clamp(min=0) ** 2 / 2).mean()


def plain_optimiser(network):
    return torch.optim.RMSprop(network.parameters(), lr=1e-3, alpha=0.9, eps=1e-7)


def plain_epoch(network, optimiser, ids, sides, similar, order, batch_size=32):
    network.train()
    total = 0.0
    for pairs in batches(order, batch_size):
        loss = plain_loss(network(*pair_ids(ids, sides[pairs])), similar[pairs])
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        total += loss.item() * len(pairs)
    return total / len(order)


@torch.no_grad()
def plain_scores(network, ids, sides, batch_size=32):
    network.eval()
    parts = (sides[start : start + batch_size] for start in range(0, len(sides), batch_size))
    return 1 - torch.cat([network(*pair_ids(ids, batch)) for batch in parts]).numpy()


def pair_ids(ids, sides):
    return torch.as_tensor(ids.captions[sides]), torch.as_tensor(ids.cells[sides])
