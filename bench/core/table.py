"""The table: what every reader gives and every table method takes."""

from __future__ import annotations

import json
import unicodedata
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from itertools import chain, count

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest

_PACKING = b"T1"  # the version of the packed form


def clean(text: str) -> str:
    """Remove what differs between programs and can't be seen: outer space, and how accents are stored."""
    return unicodedata.normalize("NFC", text.strip().replace("\r\n", "\n"))


@dataclass(frozen=True)
class Table:
    """A caption and a rectangular grid of text, header first. It has no id: that would give answers away.

    Equality and the digest cover the caption and the rows alone.

    Attributes:
        caption: The title, or an empty text.
        rows: The header, then the body. All are equally long.
        sampled_from: Where the body is only a sample, the number of rows that it was drawn from.
        checksum: Where the body is only a sample, the sum of the hashes of all those rows, modulo 2**64.
        sheet: The name of the worksheet that held it, if any. Like a file's name, it isn't content.
    """

    caption: str
    rows: tuple[tuple[str, ...], ...]
    sampled_from: int | None = field(default=None, compare=False, repr=False)
    checksum: int | None = field(default=None, compare=False, repr=False)
    sheet: str = field(default="", compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.rows or not self.rows[0]:
            raise UserError("A table needs at least one cell.")
        if len(set(map(len, self.rows))) > 1:
            raise UserError("A table's rows must be equally long; Table.of() pads them.")

    @classmethod
    def of(cls, rows: Iterable[Iterable[str]], caption: str = "") -> Table:
        """From any rows of text. Short rows are padded with empty cells."""
        grid = [tuple(row) for row in rows]
        width = max(map(len, grid), default=0)
        return cls(caption, tuple(row + ("",) * (width - len(row)) for row in grid))

    @property
    def header(self) -> tuple[str, ...]:
        """The first row."""
        return self.rows[0]

    @property
    def body(self) -> tuple[tuple[str, ...], ...]:
        """The rows below the header."""
        return self.rows[1:]

    @property
    def row_count(self) -> int:
        """The rows below the header in the whole table, also where `body` is a sample of them."""
        return self.sampled_from or len(self.rows) - 1

    @property
    def columns(self) -> tuple[tuple[str, ...], ...]:
        """Each with its header cell first."""
        return tuple(zip(*self.rows, strict=True))

    @property
    def digest(self) -> str:
        """SHA-256 of the caption and the rows: equal for equal tables, on any machine."""
        return digest(self.caption, self.rows)

    def pack(self, *, compress: bool = True) -> bytes:
        """Bytes from which `unpack` makes the same table. Without compression they are made sooner."""
        separator = "\0"
        text = separator.join(chain.from_iterable(self.rows))
        if text.count(separator) >= len(self.rows) * len(self.header):
            used = set(text)
            separator = next(each for each in map(chr, count()) if each not in used)
            text = separator.join(chain.from_iterable(self.rows))
        fields = [self.caption, len(self.header), separator, self.sampled_from, self.checksum, self.sheet]
        packed = f"{json.dumps(fields)}\n{text}".encode(errors="surrogatepass")
        return _PACKING + zlib.compress(packed, level=int(compress))

    @classmethod
    def unpack(cls, data: bytes) -> Table:
        """The table that `pack` gave these bytes for. Damaged bytes raise `ValueError`."""
        if not data.startswith(_PACKING):
            raise ValueError("not a packed table of this version")
        try:
            packed = zlib.decompress(data[len(_PACKING) :])
        except zlib.error as error:
            raise ValueError(f"a packed table is damaged ({error})") from error
        fields, _, text = packed.decode(errors="surrogatepass").partition("\n")
        caption, width, separator, *origin = json.loads(fields)
        cells = iter(text.split(separator))
        return cls(caption, tuple(zip(*[cells] * width, strict=True)), *origin)
