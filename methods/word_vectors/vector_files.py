"""Word vectors from a word2vec, GloVe or fastText file."""

import gzip
import io
import re
import unicodedata
import zlib
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import numpy as np

from twinbench.core.errors import UserError, install_advice
from twinbench.core.hashing import file_digest
from twinbench.core.progress import notice
from twinbench.methods.word_vectors.vector_cache import Entries, cached_vectors
from twinbench.methods.word_vectors.vector_kinds import ListedVectors

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_HEADER = re.compile(r"([0-9]+)\s+([0-9]+)")
_TEXT_RECORD = re.compile(rb"[^\n]*\n\S+ [-+.\deE]+ [-+.\deE ]{3}")


def file_vectors(path: Path) -> ListedVectors:
    """The file's vectors, converted once and then mapped. A file that can't be read raises UserError."""
    try:
        words, matrix = cached_vectors("file", file_digest(path), lambda: _read(path))
    except PermissionError as error:
        raise UserError(
            f"Cannot open {error.filename}: permission denied. Check its owner and mode."
        ) from error
    # Tokens are in lower case. Where a file has only "Café", that serves for "café".
    taken = set(words)
    for row, word in enumerate(words):
        if (token := unicodedata.normalize("NFC", word.lower())) not in taken:
            words[row] = token
            taken.add(token)
    return ListedVectors(words, matrix)


def _read(path: Path) -> Entries:
    notice(f"Converting {path.name}. This happens once.")
    binary = path.name.lower().endswith((".bin", ".bin.gz"))
    seen: set[str] = set()
    try:
        for word, vector in _read_binary(path) if binary else _read_text(path):
            if not np.isfinite(vector).all():
                raise UserError(f"{path}: the vector of {word[:40]!r} isn't finite. Mend or remove it.")
            if word not in seen:
                seen.add(word)
                yield word, vector
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise UserError(f"{path} is damaged or cut off ({error}). Get it again.") from error
    if all(map(_NUMBER.fullmatch, seen)):
        raise UserError(f"{path} holds no words with vectors. Each line should be a word and its numbers.")


def _open(path: Path) -> gzip.GzipFile | io.BufferedReader:
    return gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb")


def _read_binary(path: Path) -> Entries:
    try:
        from gensim.models import KeyedVectors
    except ImportError as error:
        raise UserError(f"A binary word2vec file needs gensim. {install_advice('word2vec')}") from error
    wrong_format = UserError(f"{path} isn't in word2vec's binary format. If it is text, name it .txt.")
    # gensim would read the digits of a text file as the bytes of numbers.
    with _open(path) as file:
        if _TEXT_RECORD.match(file.read(4096)):
            raise wrong_format
    try:
        # An absolute path, as gensim would take some relative ones for addresses.
        loaded = KeyedVectors.load_word2vec_format(str(path.resolve()), binary=True, unicode_errors="replace")
    except ValueError as error:
        raise wrong_format from error
    return ((word, loaded.vectors[row]) for word, row in loaded.key_to_index.items())


def _read_text(path: Path) -> Entries:
    try:
        with io.TextIOWrapper(_open(path), encoding="utf-8-sig") as file:
            yield from _parse(path, file)
    except UnicodeDecodeError as error:
        raise UserError(
            f"{path} isn't UTF-8 text. Save it as UTF-8; unpack an archive; name a binary word2vec file .bin."
        ) from error


def _parse(path: Path, file: Iterable[str]) -> Entries:
    lines = ((number, line.rstrip()) for number, line in enumerate(file, 1) if line.strip())
    first = next(lines, None)
    if first is None:
        return
    if header := _HEADER.fullmatch(first[1].strip()):
        promised, dimensions = int(header[1]), int(header[2])
    else:
        promised, dimensions = None, len(_fields(first[1])) - 1
    count = 0
    for number, line in lines if header else chain([first], lines):
        fields = _fields(line)
        word, values = fields[:-dimensions], fields[-dimensions:]
        try:
            # Some of GloVe's words hold spaces, but a number after the word means that the line is too long.
            if not word or (len(word) > 1 and _NUMBER.fullmatch(word[-1])):
                raise ValueError
            vector = np.array(values, np.float32)
        except ValueError:
            raise UserError(
                f"{path}, line {number}: expected a word and {dimensions or 'its'} numbers, "
                f"with spaces and decimal points, but found {line[:40]!r}. Mend or remove the line."
            ) from None
        count += 1
        yield " ".join(word), vector
    if promised not in (None, count):
        raise UserError(
            f"{path} holds {count} vectors, but line 1 says {promised}. Get it again, or mend that line."
        )


def _fields(line: str) -> list[str]:
    """Split a line at spaces and tabs alone, since a no-break space is a word in some files."""
    return list(filter(None, line.replace("\t", " ").split(" ")))
