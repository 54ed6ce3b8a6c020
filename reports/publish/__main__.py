"""The command that publishes results, and generates the docs' tables and page from them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from twinbench.core.errors import UserError
from twinbench.reports.published import published_runs

__all__ = ["main", "published_runs"]


def main(arguments: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m twinbench.reports.publish",
        description="Generate the published page and the docs' tables. Run it at the repository's root.",
    )
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument(
        "--from", dest="results", type=Path, help="first replace the records and figures with these results'"
    )
    mode.add_argument("--check", action="store_true", help="write nothing; fail if anything is stale")
    options = parser.parse_args(arguments)

    from twinbench.reports.publish import generated as publication

    root = Path()
    try:
        publication.require_repository(root)
        if options.results:
            for problem in publication.adopt(options.results, root):
                print(f"Passed over: {problem}", file=sys.stderr)
        stale = publication.stale_files(root, published_runs(root / publication.RECORDS))
    except UserError as error:
        print(error, file=sys.stderr)
        return 2
    if options.check and stale:
        print(f"Stale: {', '.join(map(str, stale))}. Run: {parser.prog}", file=sys.stderr)
        return 1
    for path in publication.write(stale):
        print(f"Wrote {path}")
    return 0


if __name__ == "__main__":
    sys.exit(main())
