"""A file to read, as bytes or as text, wherever it is stored."""

import io
import re
import stat
from collections.abc import Callable, Iterator
from itertools import chain, islice, pairwise
from pathlib import Path, PurePath
from typing import BinaryIO, NamedTuple, cast

from twinbench.core.errors import UserError
from twinbench.core.files import COMPRESSED_EXTENSIONS
from twinbench.core.problems import LineError, parsing
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import decoder_for, guessed_encodings

_BLOCK_BYTES = 2**19
_SIGNATURES = {
    "gzip": rb"\x1f\x8b",
    "bzip2": rb"BZh[1-9](1AY&SY|\x17rE8P)",
    "xz": rb"\xfd7zXZ\x00",
    "zstd": rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
}


class InputFile(NamedTuple):
    """A file, with what the caller asked of its reading.

    Attributes:
        path: Its extension gives the format, and messages name it. With an `opener`, it may be any name,
            such as a URL.
        encoding: Of a text file. Otherwise it is guessed.
        cap: Which rows to keep.
        opener: Opens a seekable binary file that isn't on disk at `path`, such as a member of an archive.
            It may be called several times, and each file that it gives is closed after use.
        part: What followed # in its name. It chooses where a JSON document can be read in several ways.
    """

    path: Path | str
    encoding: str | None = None
    cap: Cap = Cap()
    opener: Callable[[], BinaryIO] | None = None
    part: str = ""

    @property
    def compressed_extension(self) -> str:
        """A final extension such as .gz, in lower case. Empty if it has none."""
        extension = PurePath(self.path).suffix.lower()
        return extension if extension in COMPRESSED_EXTENSIONS else ""

    @property
    def extension(self) -> str:
        """The extension of its format, in lower case: .csv for `a.CSV.gz`."""
        name = PurePath(self.path).name.lower()
        return PurePath(name.removesuffix(self.compressed_extension)).suffix

    def open(self) -> BinaryIO:
        """Open its bytes as they are stored. A Git LFS pointer raises `UserError`."""
        if self.opener is None and not stat.S_ISREG(Path(self.path).stat().st_mode):
            raise UserError("Not a plain file. Name one file.")
        file = self.opener() if self.opener else Path(self.path).open("rb")  # noqa: SIM115
        if file.read(32).startswith(b"version https://git-lfs."):
            file.close()
            raise UserError("A Git LFS pointer, not the file itself. Fetch that with `git lfs pull`.")
        file.seek(0)
        return file

    def blocks(self, limit: int | None = None) -> Iterator[bytes]:
        """Its bytes, half a megabyte at a time, and unpacked if need be. `limit` bounds their number."""
        with self.open() as file:
            start = file.read(16)
            compression = next((name for name, sign in _SIGNATURES.items() if re.match(sign, start)), None)
            size = file.seek(0, io.SEEK_END)
            if limit:
                limits.check_limit(size, limit, "bytes in a file of this format")
            file.seek(0)
            if compression is None:
                yield from iter(lambda: file.read(_BLOCK_BYTES), b"")
                return
            unpacked = 0
            with parsing(compression), _unpacking(file, compression) as stream:
                while block := stream.read(_BLOCK_BYTES):
                    unpacked += len(block)
                    limits.check_expansion(unpacked * size // file.tell(), size)  # as the start foretells
                    if limit:
                        limits.check_limit(unpacked, limit, "bytes in a file of this format")
                    yield block

    def texts(self, limit: int | None = None) -> Iterator[str]:
        """Whole lines, many at a time. Each ends in \\n. A byte-order mark and DOS's end mark are gone."""
        decoder, all_ascii, rest, given = None, True, "", 0
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        for block, following in pairwise(chain(self.blocks(limit), [b"", b""])):
            # Only text that isn't ASCII says anything about its encoding.
            if all_ascii and not block.isascii():
                all_ascii = False
                whole_lines = block + following.partition(b"\n")[0]
                decoder = decoder_for(self.encoding, whole_lines, str(self.path))
            elif self.encoding and decoder is None:
                decoder = decoder_for(self.encoding, block, str(self.path))
            try:
                text = decoder.decode(block, not block) if decoder else block.decode()
            except UnicodeDecodeError as error:
                line = self._line_after(given, limit) + block.count(b"\n", 0, error.start)
                raise _not_text(line, self.encoding or "valid") from error
            text = rest + line_ends.decode(text, not block)
            if "\0" in text:
                raise _not_text(
                    self._line_after(given, limit) + text.count("\n", 0, text.index("\0")), "plain"
                )
            end = text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            limits.check_limit(len(rest), limit or limits.MAX_LINE_BYTES, "bytes in one line")
            if text:
                given += 1
                yield text
        if rest := rest.rstrip("\x1a"):
            yield rest + "\n"

    def text(self, limit: int = limits.MAX_FILE_BYTES) -> str:
        """All of `texts`."""
        return "".join(self.texts(limit))

    def _line_after(self, texts: int, limit: int | None) -> int:
        """The number of the line after so many `texts`. They are read again, since only an error needs it."""
        with guessed_encodings():  # which have been reported
            return 1 + sum(text.count("\n") for text in islice(self.texts(limit), texts))


def _unpacking(file: BinaryIO, compression: str) -> BinaryIO:
    if compression == "zstd":  # Python has its own only from 3.14
        import pyarrow as pa

        return cast(BinaryIO, pa.CompressedInputStream(file, "zstd"))
    import bz2
    import gzip
    import lzma

    opener = {"gzip": gzip.open, "bzip2": bz2.open, "xz": lzma.open}[compression]
    return cast(BinaryIO, opener(file))  # type: ignore[operator]


def _not_text(line: int, kind: str) -> LineError:
    cure = "Save it as UTF-8, or give --encoding (such as cp1252 or utf-16le)."
    return LineError(line, f"Not {kind} text: it is binary, or in another encoding. {cure}")
