"""Reading a source's new and changed entries into the catalogue."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import reduce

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

# A call to a worker reads this much, where opening an entry counts for some bytes too.
CALL_BYTES, _BYTES_AN_ENTRY = 4 * 2**20, 20_000
_BYTES_A_SECOND = 50 * 2**20  # roughly, to read and index on one core


@dataclass(frozen=True)
class ReadSettings:
    """How an index reads its source."""

    encoding: str | None
    max_rows: int | None

    def __str__(self) -> str:
        """It changes whenever every entry must be read again."""
        return f"{readers.VERSION} {self.encoding} {self.max_rows}"

    def tables(self, entry: Entry, problems: list[Problem]) -> dict[str, Table]:
        """An entry's, by name. A sheet that holds just one of several is called by its own name."""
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


@dataclass
class Scan:
    """What a source turned out to hold, beside its tables.

    Attributes:
        readable: The paths of the entries that the catalogue has as they are now.
        unreadable: What should hold tables, and can't be read.
        passed_over: What holds none.
        guesses: The encodings that were guessed, by file.
    """

    readable: set[str] = field(default_factory=set)
    unreadable: list[Problem] = field(default_factory=list)
    passed_over: list[Problem] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)


@dataclass
class _Outcome:
    """Of reading one entry. Without `tables` it is unreadable."""

    entry: Entry
    stamp: str
    tables: dict[str, Packed] | None = None
    problems: list[Problem] = field(default_factory=list)
    guesses: dict[str, str] = field(default_factory=dict)


def scan(
    listing: Listing,
    settings: ReadSettings,
    catalogue: Catalogue,
    pool: WorkerPool,
    restrict: Callable[[Audience], None],
) -> Scan:
    """Store the entries that aren't stored as they are now.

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
    with progress_bar("reading files", total) as advance:
        for finished in in_commits(pool.results(_read_if_visible, settings, _calls(due), total)):
            outcomes = [each for call, read in finished for each in read or _read(settings, call)]
            audiences = {each.entry.audience for each in outcomes if each.tables}
            restrict(reduce(Audience.shared_with, audiences, EVERYONE))
            _store(outcomes, settings_text, catalogue, found)
            advance(sum(_cost(call) for call, _ in finished))
    return found


def _store(outcomes: Sequence[_Outcome], settings: str, catalogue: Catalogue, found: Scan) -> None:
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
        # One with problems is read again, so that each update names them.
        stored = StoredEntry(outcome.stamp, "" if outcome.problems else settings, passed_over)
        entries.append((outcome.entry.name, stored, outcome.tables))
    catalogue.set_entries(entries)


def _cost(call: Sequence[tuple[Entry, str]]) -> int:
    return sum(entry.size + _BYTES_AN_ENTRY for entry, _ in call)


def _calls(due: Sequence[tuple[Entry, str]]) -> Iterator[tuple[list[tuple[Entry, str]], float]]:
    call: list[tuple[Entry, str]] = []
    cost = 0
    for each in due:
        call.append(each)
        cost += _cost([each])
        if cost >= CALL_BYTES:
            yield call, cost
            call, cost = [], 0
    if call:
        yield call, cost


def _read_if_visible(settings: ReadSettings, call: Sequence[tuple[Entry, str]]) -> list[_Outcome] | None:
    """None if this is a worker on another machine, which sees no such files, or others, or no server."""
    with suppress(OSError, OutOfReach):
        if all(entry.is_visible() for entry, _ in call):
            return _read(settings, call)
    return None


def _read(settings: ReadSettings, call: Sequence[tuple[Entry, str]]) -> list[_Outcome]:
    # Once it has freed a block this large, glibc keeps the readers' buffers instead of mapping each anew.
    bytes(30 * 2**20)
    outcomes = [_Outcome(entry, stamp) for entry, stamp in call]
    for outcome in outcomes:
        try:
            with guessed_encodings() as outcome.guesses:
                tables = settings.tables(outcome.entry, outcome.problems)
            outcome.tables = {name: Packed.of(table) for name, table in tables.items()}
        except NoTableError:
            outcome.tables = {}
        except OutOfReach:
            raise
        except (UserError, OSError) as error:
            outcome.problems.append(Problem.of(outcome.entry.location, error))
    return outcomes
