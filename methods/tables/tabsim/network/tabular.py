"""The three ways from cell vectors φ(u), (cells, 100), to the tabular content φ(t), (tables, 100).

A table has M columns of N cells.
"""

from torch import Tensor, nn

from twinbench.methods.tables.tabsim.network.layers import Mlp, SelfAttention, table_mlp
from twinbench.methods.tables.tabsim.network.sizes import WIDTH
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.kernels import take
from twinbench.methods.tables.tabsim.shortcuts.lstm import BiLstm

FILTERS = 32


class Attention(nn.Module):
    """TabSim (section III-B). With `mean`, attended vectors are averaged, not concatenated."""

    def __init__(self, rows: int, columns: int, mean: bool) -> None:
        super().__init__()
        self.mean = mean
        self.cell_attention = SelfAttention()
        self.column_mlp = Mlp(WIDTH if mean else rows * WIDTH)
        self.column_attention = SelfAttention()
        self.table_mlp = table_mlp(WIDTH if mean else columns * WIDTH)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        """Column representation, then column aggregation."""
        cells = self.cell_attention(cells, batch.columns)  # ψ(u): (columns, N, 100)
        columns = self.column_mlp(self._join(cells), batch.column_counts())  # φ(col): (columns, 100)
        columns = self.column_attention(columns, batch.tables)  # ψ(col): (tables, M, 100)
        tables: Tensor = self.table_mlp(self._join(columns), batch.table_counts())
        return tables

    def _join(self, members: Tensor) -> Tensor:
        return members.mean(dim=1) if self.mean else members.flatten(1)


class Sequences(nn.Module):
    """TabSim(L) (section V-A)."""

    def __init__(self) -> None:
        super().__init__()
        self.column_lstm = BiLstm(WIDTH, WIDTH)
        self.table_lstm = BiLstm(WIDTH, WIDTH)
        self.table_mlp = table_mlp(WIDTH)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        """A column is a sequence of cells, and a table a sequence of columns."""
        columns = self.column_lstm(cells, batch.columns)  # (columns, 100)
        states = self.table_lstm(columns, batch.tables)  # (tables, 100)
        tables: Tensor = self.table_mlp(states, batch.table_counts())
        return tables


class Convolution(nn.Module):
    """TabSim(C) (section V-A)."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(WIDTH, FILTERS, kernel_size=3, padding=1)
        nn.init.xavier_uniform_(self.convolution.weight)
        nn.init.zeros_(self.convolution.get_parameter("bias"))
        self.table_mlp = table_mlp(FILTERS * columns * rows)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        """A table is an image whose pixels are cells."""
        images = take(cells, batch.columns[batch.tables]).permute(0, 3, 1, 2)  # (tables, 100, M, N)
        maps = self.convolution(images).relu()  # (tables, 32, M, N)
        tables: Tensor = self.table_mlp(maps.flatten(1), batch.table_counts())
        return tables
