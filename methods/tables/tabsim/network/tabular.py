"""The three ways from cell vectors, (cells, 100), to φ(t) before its ReLU, (tables, 100)."""

from torch import Tensor, nn

from twinbench.methods.tables.tabsim.config import WIDTH
from twinbench.methods.tables.tabsim.network.layers import CountedBatchNorm, Pooling, SelfAttention, dense
from twinbench.methods.tables.tabsim.shortcuts.distinct import DistinctTables
from twinbench.methods.tables.tabsim.shortcuts.lstm import BiLstm, take

FILTERS = 32


class AttentionEncoder(nn.Module):
    """TabSim, section III-B: attention over a column's cells, then over a table's columns."""

    def __init__(self, rows: int, columns: int, mean: bool) -> None:
        super().__init__()
        self.cell_attention = SelfAttention()
        self.column_mlp = Pooling(rows, mean)
        self.column_norm = CountedBatchNorm()
        self.column_attention = SelfAttention()
        self.table_mlp = Pooling(columns, mean)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        columns = self.column_mlp(self.cell_attention(cells, batch.columns))  # (columns, 100)
        columns = self.column_norm.normalise(columns, batch.column_counts()).relu()
        tables: Tensor = self.table_mlp(self.column_attention(columns, batch.tables))
        return tables


class LstmEncoder(nn.Module):
    """TabSim(L), section V-A: a column is a sequence of cells, and a table a sequence of columns."""

    def __init__(self) -> None:
        super().__init__()
        self.column_lstm = BiLstm(WIDTH, WIDTH)
        self.table_lstm = BiLstm(WIDTH, WIDTH)
        self.table_mlp = dense(WIDTH, WIDTH)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        columns = self.column_lstm(cells, batch.columns)  # (columns, 100)
        tables: Tensor = self.table_mlp(self.table_lstm(columns, batch.tables))
        return tables


class ConvolutionEncoder(nn.Module):
    """TabSim(C), section V-A: a table is an image whose pixels are cells."""

    def __init__(self, rows: int, columns: int) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(WIDTH, FILTERS, kernel_size=3, padding=1)
        nn.init.xavier_uniform_(self.convolution.weight)
        nn.init.zeros_(self.convolution.get_parameter("bias"))
        self.table_mlp = dense(FILTERS * columns * rows, WIDTH)

    def forward(self, cells: Tensor, batch: DistinctTables) -> Tensor:
        images = take(cells, batch.columns[batch.tables]).permute(0, 3, 1, 2)  # (tables, 100, M, N)
        tables: Tensor = self.table_mlp(self.convolution(images).relu().flatten(1))
        return tables
