"""The page's links to papers and code. Only an http or https address from a record becomes one."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from markupsafe import Markup

from twinbench.methods import ENTRIES
from twinbench.reports.published import PublishedRun
from twinbench.results.rows import Row

# From the published page to the repository's root. The Pages workflow turns it into the repository's address.
TO_ROOT = "../../"
_ADDRESS = re.compile(r"(https?://[^\s<>\"]*[^\s<>\".,;:)])", re.IGNORECASE)


@dataclass(frozen=True)
class Links:
    """Makes links that work where the page lies.

    Attributes:
        repository: Its root, for the published page. A user's report has no source or manual beside it.
    """

    repository: Path | None = None

    def to_file(self, path: str) -> str | None:
        """The address of one of the repository's files, if the page can reach it."""
        return TO_ROOT + path if self.repository and (self.repository / path).is_file() else None

    def of_row(self, row: Row) -> dict[str, str]:
        """A row's links, by their text. Where our code is out of reach, the original's is linked."""
        module = built_in_module(row)
        if module:
            path = module.removeprefix("twinbench.").replace(".", "/")
            source = self.to_file(f"{path}.py") or self.to_file(f"{path}/__init__.py")
            code = {"code": source} if source else {"original": row.traits.code}
            found = {"paper": row.traits.paper, **code}
        else:
            found = {"paper": row.traits.paper, "code": stated_code(row)}
        return {
            word: address
            for word, address in found.items()
            if address and (module or _ADDRESS.fullmatch(address))
        }

    def any_of(self, rows: Iterable[Row]) -> bool:
        """Whether one of these rows has a link."""
        return any(map(self.of_row, rows))

    def to_manual(self, row: Row) -> str | None:
        """The manual's page of a built-in method, or else its list of methods."""
        if not built_in_module(row):
            return None
        return self.to_file(f"docs/reference/{row.key.name}.md") or self.to_file("docs/reference/methods.md")


def built_in_module(row: Row) -> str | None:
    """The module that defines a row's method, if twinbench ships it."""
    result = row.result
    entry = next((entry for entry in ENTRIES if entry.name == result.method.name), None)
    if entry is None or result.source != "run" or result.method.origin or result.method.traits:
        return None
    return entry.target.partition(":")[0]


def stated_code(row: Row) -> str | None:
    """Where a submitter or a method says that its code is. It may be any text."""
    run = row.runs[0]
    return run.card.code if isinstance(run, PublishedRun) and run.card else row.traits.code


def with_links(text: object) -> Markup:
    """Anyone's text as HTML, in which http and https addresses are links."""
    # Splitting on a group puts the addresses at the odd positions.
    parts = _ADDRESS.split(str(text))
    link = Markup('<a href="{0}">{0}</a>')
    return Markup().join(link.format(part) if position % 2 else part for position, part in enumerate(parts))


def with_code(text: str) -> Markup:
    """Anyone's text as HTML, with links as in with_links(), and with what is between backticks as code."""
    parts = re.split(r"`([^`]+)`", text)
    code = Markup("<code>{}</code>")
    return Markup().join(
        code.format(part) if position % 2 else with_links(part) for position, part in enumerate(parts)
    )
