"""A file to read, as bytes or as text."""

import gzip
import io
import stat
from collections.abc import Iterator
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple, cast

from twinbench.core.errors import UserError
from twinbench.core.problems import LineError, parsing
from twinbench.datasets import limits
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import decoder_for

_BLOCK_BYTES = 2**19


class InputFile(NamedTuple):
    """A file, or `content` that goes by its name, with what the caller asked of its reading."""

    path: Path
    encoding: str | None = None
    cap: Cap = Cap()
    content: bytes | None = None

    @property
    def extension(self) -> str:
        """In lower case, and without a final .gz."""
        return Path(self.path.name.lower().removesuffix(".gz")).suffix

    def open(self) -> BinaryIO:
        """The file's own bytes, unless they are only a pointer to it."""
        if self.content is None and not stat.S_ISREG(self.path.stat().st_mode):
            raise UserError("Not a plain file. Name one file.")
        file = self.path.open("rb") if self.content is None else io.BytesIO(self.content)
        if file.read(32).startswith(b"version https://git-lfs."):
            file.close()
            raise UserError("A Git LFS pointer, not the file itself. Fetch that with `git lfs pull`.")
        file.seek(0)
        return file

    def blocks(self, limit: int | None = None) -> Iterator[bytes]:
        """Half a megabyte at a time, unpacked if they are gzipped. `limit` bounds their sum."""
        with self.open() as file, parsing("gzip"):
            packed = file.read(2) == b"\x1f\x8b"
            size = file.seek(0, io.SEEK_END)
            limits.check_limit(size, limit or size, "bytes in a file of this format")
            file.seek(0)
            stream = cast(BinaryIO, gzip.GzipFile(fileobj=file)) if packed else file
            while block := stream.read(_BLOCK_BYTES):
                limits.check_expansion(stream.tell() * size // file.tell(), size)  # as the start foretells
                limits.check_limit(stream.tell(), limit or stream.tell(), "bytes in a file of this format")
                yield block

    def texts(self, limit: int | None = None) -> Iterator[str]:
        """Whole lines, many at a time. Each ends in \\n. A byte-order mark and DOS's end mark are gone."""
        decoder, all_ascii, rest, line = None, True, "", 1
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        for block in chain(self.blocks(limit), [b""]):
            if all_ascii and (not (all_ascii := block.isascii()) or (self.encoding and not decoder)):
                decoder = decoder_for(self.encoding, block, str(self.path))
            try:
                text = decoder.decode(block, not block) if decoder else block.decode()
            except UnicodeDecodeError as error:
                kind = self.encoding or "valid"
                raise _not_text(line + block.count(b"\n", 0, error.start), kind) from error
            text = rest + line_ends.decode(text, not block)
            if "\0" in text:
                raise _not_text(line + text.count("\n", 0, text.index("\0")), "plain")
            end = text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            limits.check_limit(len(rest), limit or limits.MAX_LINE_BYTES, "bytes in one line")
            line += text.count("\n")
            if text:
                yield text
        if rest := rest.rstrip("\x1a"):
            yield rest + "\n"

    def text(self, limit: int = limits.MAX_FILE_BYTES) -> str:
        """All of `texts`."""
        return "".join(self.texts(limit))


def _not_text(line: int, kind: str) -> LineError:
    cure = "Save it as UTF-8, or give --encoding (such as cp1252 or utf-16le)."
    return LineError(line, f"Not {kind} text: it is binary, or in another encoding. {cure}")
