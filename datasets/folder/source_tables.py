"""The tables of a user's lake: read once, cached until one changes, with notes on what was left out."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.problems import quoted
from twinbench.core.progress import notice, progress_bar
from twinbench.core.table import Table
from twinbench.core.wording import counted, first_few
from twinbench.datasets import readers
from twinbench.datasets.limits import Cap
from twinbench.datasets.readers.files import SAMPLE_ROWS, NoTableError
from twinbench.datasets.search import cut
from twinbench.datasets.search.cache import cached_lake
from twinbench.datasets.sources.contract import NO_TABLE, Listing, OutOfReach, Problem, Source
from twinbench.datasets.sources.selection import Selection
from twinbench.datasets.sources.walk import HIDDEN, OUR_OWN
from twinbench.tasks.search.types import SearchCorpus

_UNREADABLE = "files that can't be read"
_MOST_FAILURES_NAMED = 5


class SourceTables:
    """A source's tables. `names` grows as tables() is gone through."""

    def __init__(self, source: Source | None, encoding: str | None) -> None:
        self._title = source.title if source else ""
        self._encoding = encoding
        self._listing = source.listing(Selection()) if source else Listing()
        self.names: list[str] = []

    def stamps(self) -> list[tuple[str, str]]:
        """Each entry's stamp, or why it can't be opened. An entry without a stamp gets a new one."""
        stamps = {name: entry.stamp() or uuid.uuid4().hex for name, entry in self._listing.entries.items()}
        stamps |= {name: failure.reason for name, failure in self._listing.unreadable.items()}
        return sorted(stamps.items())

    def passed_over(self) -> list[Problem]:
        """What the source holds besides tables."""
        return [*self._listing.passed_over.values(), *self._listing.unlisted.values()]

    def tables(self, dropped: Counter[str], notes: list[str]) -> Iterator[tuple[str, Table]]:
        """Each table with its name. Unreadable files are counted in `dropped`, and named in `notes`."""
        failures, without_table = list(self._listing.unreadable.values()), []
        with progress_bar(f"Reading {self._title}", len(self._listing.entries)) as advance:
            for _, entry in sorted(self._listing.entries.items()):
                try:
                    found = entry.tables(Cap(SAMPLE_ROWS), self._encoding, failures)
                except NoTableError:
                    without_table.append(Problem(entry.location, NO_TABLE))
                except OutOfReach:
                    raise
                except (UserError, OSError) as error:
                    failures.append(Problem.of(entry.location, error))
                else:
                    self.names += found
                    yield from found.items()
                advance()
        if (failures or without_table) and not self.names:
            raise UserError(str([*failures, *without_table][0]))
        dropped[_UNREADABLE] += len(failures)
        notes += [f"Left out: {failure}" for failure in failures[:_MOST_FAILURES_NAMED]]
        if unnamed := failures[_MOST_FAILURES_NAMED:]:
            more = counted(len(unnamed), "more file")
            notes.append(f"Left out: {more} in {self._title} that can't be read.")
        notes += _summarised(without_table)


def cached_folder(
    place: str,
    prepare: Callable[[Path], SearchCorpus],
    sources: Sequence[SourceTables],
    *inputs: object,
    kind: type[SearchCorpus] = SearchCorpus,
) -> SearchCorpus:
    """What `prepare` returns, kept until a table or `inputs` change. It names what was left out."""
    stamps, versions = [each.stamps() for each in sources], (readers.VERSION, cut.VERSION)
    corpus = cached_lake(
        f"folder-{digest(place)[:12]}", prepare, stamps, inputs, versions, keep_older=False, kind=kind
    )
    passed_over = [found for each in sources for found in each.passed_over()]
    for note in (*corpus.contents.notes, *_summarised(passed_over)):
        notice(note)
    return corpus


def _summarised(passed_over: Sequence[Problem]) -> Iterator[str]:
    """A line for each reason that a user wouldn't expect."""
    for reason in sorted({each.reason for each in passed_over} - {HIDDEN, OUR_OWN}):
        names = [Path(each.path).name for each in sorted(passed_over) if each.reason == reason]
        if names := [name for name in names if name.lower() != "dataset.toml"]:
            yield f"Passed over {first_few(list(map(quoted, names)), 1)}: {reason}."
