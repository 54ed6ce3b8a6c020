"""Reading a source's new and changed entries into the catalogue."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, reduce
from typing import NamedTuple

from twinbench.core.errors import UserError
from twinbench.core.progress import progress_bar
from twinbench.core.table import Table
from twinbench.datasets import readers
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.encodings import guessed_encodings
from twinbench.datasets.readers.files import NoTableError
from twinbench.datasets.sources.audience import EVERYONE, Audience
from twinbench.datasets.sources.contract import NO_TABLE, Entry, Listing, OutOfReach, Problem
from twinbench.serving.index.catalogue import Catalogue, Packed, StoredEntry
from twinbench.serving.index.pool import WorkerPool, in_commits
from twinbench.tasks.search.contract import Retriever, checked_readings

# A call to a worker reads this much, where opening an entry counts for some bytes too.
CALL_BYTES, _BYTES_AN_ENTRY = 4 * 2**20, 20_000
_LAST_CALLS_SHRINK = 8  # the last calls are up to this many times smaller
_BYTES_A_SECOND = 50 * 2**20  # roughly, to read and index on one core
_CELLS_READ_AT_ONCE = 2**14  # by a `TableReader`, so that they are still in the processor's cache
_MOST_TABLES_OF_ENTRY = 256  # more are better shared among the workers, once they are stored


@dataclass(frozen=True)
class ReadSettings:
    """How an index reads its source."""

    encoding: str | None
    max_rows: int | None

    def __str__(self) -> str:
        """A text that changes whenever every entry must be read again."""
        return f"{readers.VERSION} {self.encoding} {self.max_rows}"

    def tables(self, entry: Entry, problems: list[Problem]) -> dict[str, Table]:
        """Read an entry's tables, by name. Of several, one that has a sheet to itself is named for it."""
        tables = entry.tables(Cap(self.max_rows), self.encoding, problems)
        sheets = Counter(table.sheet for table in tables.values())
        if len(tables) == 1 or list(sheets) == [""]:
            return tables
        # "#2" is the second table, whatever a sheet may be called.
        unclear = {"", *map(str, range(1, len(tables) + 1)), *(name for name in sheets if sheets[name] > 1)}
        return {
            name if table.sheet in unclear else f"{name.rpartition('#')[0]}#{table.sheet}": table
            for name, table in tables.items()
        }


class TableReader(NamedTuple):
    """A retriever that reads each table while that is still in memory, which spares unpacking it later.

    Attributes:
        retriever: Its reading of a table must not depend on the others in a batch.
        name: The name under which the catalogue keeps its readings.
    """

    retriever: Retriever
    name: str


@dataclass
class Scan:
    """What a source turned out to hold, beside its tables.

    Attributes:
        readable: The paths of the entries that the catalogue has as they are now.
        unreadable: What should hold tables, and can't be read.
        passed_over: What holds no table.
        guesses: The encodings that were guessed, by file.
    """

    readable: set[str] = field(default_factory=set)
    unreadable: list[Problem] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)


@dataclass
class _Outcome:
    """What came of reading one entry. Without `tables` it is unreadable."""

    entry: Entry
    stamp: str
    tables: dict[str, Packed] | None = None
    problems: list[Problem] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)
    readings: dict[bytes, bytes] = field(default_factory=dict)  # by the tables' digests


class _Instructions(NamedTuple):
    """What all calls to the workers share."""

    settings: ReadSettings
    retriever: Retriever | None


def scan(
    listing: Listing,
    settings: ReadSettings,
    catalogue: Catalogue,
    pool: WorkerPool,
    restrict: Callable[[Audience], None],
    reader: TableReader | None = None,
) -> Scan:
    """Store the entries that aren't stored as they are now, and whatever `reader` makes of their tables.

    `restrict` is told who may read some tables before any row of theirs is written.
    """
    found = Scan(unreadable=list(listing.unreadable.values()), passed_over=list(listing.passed_over.values()))
    known, settings_text = catalogue.entries(), str(settings)
    due, audiences = [], set()
    for path, entry in sorted(listing.entries.items()):
        stamp, stored = entry.stamp() or "", known.get(path)
        if not (stamp and stored and stored.stamp == stamp and stored.settings == settings_text):
            due.append((entry, stamp))
            continue
        found.readable.add(path)
        if stored.passed_over:
            found.passed_over.append(Problem(entry.location, stored.passed_over))
        else:
            audiences.add(entry.audience)
    restrict(reduce(Audience.shared_with, audiences, EVERYONE))

    # The largest go first, or the last of them would keep one worker busy while the others wait.
    due.sort(key=lambda each: -(each[0].size // CALL_BYTES))
    total = _cost(due)
    pool.expect(total / _BYTES_A_SECOND)
    instructions = _Instructions(settings, reader.retriever if reader else None)
    with progress_bar("reading files", total) as advance:
        for finished in in_commits(pool.results(_read_if_visible, instructions, _calls(due), total)):
            outcomes = [each for call, read in finished for each in read or _read(instructions, call)]
            audiences = {each.entry.audience for each in outcomes if each.tables}
            restrict(reduce(Audience.shared_with, audiences, EVERYONE))
            _store(outcomes, settings_text, reader, catalogue, found)
            advance(sum(_cost(call) for call, _ in finished))
    return found


def _store(
    outcomes: Sequence[_Outcome], settings: str, reader: TableReader | None, catalogue: Catalogue, found: Scan
) -> None:
    entries = []
    for outcome in outcomes:
        found.unreadable += outcome.problems
        if outcome.tables is None:
            continue
        found.readable.add(outcome.entry.name)
        passed_over = "" if outcome.tables or outcome.problems else NO_TABLE
        if passed_over:
            found.passed_over.append(Problem(outcome.entry.location, passed_over))
        else:
            found.guesses |= outcome.guesses
        # An entry with problems is read again, so that each update names them.
        stored = StoredEntry(outcome.stamp, "" if outcome.problems else settings, passed_over)
        entries.append((outcome.entry.name, stored, outcome.tables))
    readings = {digest: reading for each in outcomes for digest, reading in each.readings.items()}
    catalogue.set_entries(entries, reader.name if reader else "", readings)


def _cost(call: Sequence[tuple[Entry, str]]) -> int:
    return sum(entry.size + _BYTES_AN_ENTRY for entry, _ in call)


def _calls(due: Sequence[tuple[Entry, str]]) -> Iterator[tuple[list[tuple[Entry, str]], float]]:
    """Group the entries into calls. The last ones are smaller, so that all workers end together."""
    call: list[tuple[Entry, str]] = []
    cost, remaining = 0, _cost(due)
    for each in due:
        call.append(each)
        cost += _cost([each])
        if cost >= min(CALL_BYTES, max(remaining, CALL_BYTES) / _LAST_CALLS_SHRINK):
            yield call, cost
            call, cost, remaining = [], 0, remaining - cost
    if call:
        yield call, cost


def _read_if_visible(instructions: _Instructions, call: Sequence[tuple[Entry, str]]) -> list[_Outcome] | None:
    """Read the entries, or return None on a remote worker that doesn't see them as the command does."""
    with suppress(OSError, OutOfReach):
        if all(entry.is_visible() for entry, _ in call):
            return _read(instructions, call)
    return None


def _read(instructions: _Instructions, call: Sequence[tuple[Entry, str]]) -> list[_Outcome]:
    _keep_freed_memory()
    outcomes = [_Outcome(entry, stamp) for entry, stamp in call]
    unread: list[tuple[_Outcome, bytes, Table]] = []
    cells = 0
    for outcome in outcomes:
        tables = _read_entry(instructions.settings, outcome)
        if instructions.retriever is None:
            continue
        if outcome.tables and len(tables) <= _MOST_TABLES_OF_ENTRY:
            unread += [(outcome, outcome.tables[name].digest, table) for name, table in tables.items()]
            cells += sum(len(table.rows) * len(table.header) for table in tables.values())
        if unread and (cells >= _CELLS_READ_AT_ONCE or outcome is outcomes[-1]):
            readings = checked_readings(instructions.retriever, [table for _, _, table in unread])
            for (owner, digest, _), reading in zip(unread, readings, strict=True):
                owner.readings[digest] = reading
            unread, cells = [], 0
    return outcomes


def _read_entry(settings: ReadSettings, outcome: _Outcome) -> dict[str, Table]:
    """Read the tables of the outcome's entry, and keep a packed copy of each in `outcome`."""
    try:
        with guessed_encodings() as outcome.guesses:
            tables = settings.tables(outcome.entry, outcome.problems)
        outcome.tables = {name: Packed.of(table) for name, table in tables.items()}
        return tables
    except NoTableError:
        outcome.tables = {}
    except OutOfReach:
        raise
    except (UserError, OSError) as error:
        outcome.problems.append(Problem.of(outcome.entry.location, error))
    return {}


@cache
def _keep_freed_memory() -> None:
    """Once it has freed a block this large, glibc keeps the readers' buffers instead of mapping each anew."""
    bytes(30 * 2**20)
