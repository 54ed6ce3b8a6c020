"""SpiderMan (Cloudera, CC BY-SA 4.0): Spider's databases as CSV files, with their declared foreign keys."""

import csv
import json
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from twinbench.datasets.download import fetch, github_archive, repository_files
from twinbench.datasets.patterns import spider

_ROOT = "dataset_mysql/databases/"
_FOREIGN_KEY = re.compile(r"FOREIGN KEY \((.*?)\) REFERENCES `[^`]+`\.`([^`]+)` \((.*?)\)")


def _is_read(path):
    return path.startswith(_ROOT) and path.endswith((".csv", "/schema.sql"))


ARCHIVE = github_archive(
    "spiderman",
    "cloudera/spiderman",
    "c11367b8dbe1e693dab376ee4ac41ef0072691cd",
    _is_read,
    "01366e8c909d74153c621120feba7a7749dc3257b70b9b90f1cfa7e555e3dfd3",
)


class ForeignKey(NamedTuple):
    """Tables are named `DATABASE/TABLE.csv`. Each column of a composite key counts as a key."""

    table: str
    column: str
    referenced_table: str
    referenced_column: str


def write_part(part, folder):
    """Write the `design` or `measuring` part's tables. Returns the foreign keys with data on both sides."""
    archive, dev = fetch(ARCHIVE, spider.SOURCES[1])
    files = {
        PurePosixPath(path[len(_ROOT) :]): content for path, content in repository_files(archive, _is_read)
    }
    databases = sorted({path.parts[0] for path in files})
    measuring = {question["db_id"] for question in json.loads(dev.read_bytes())}
    measuring |= set([name for name in databases if name not in measuring][-40:])
    wanted = {name for name in databases if (name in measuring) == (part == "measuring")}

    filled = {}  # by table and column in lower case: as the files spell them
    for path, content in files.items():
        if path.parts[0] in wanted and path.suffix == ".csv":
            name = f"{path.parts[0]}/{path.name}"
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(content)
            for header, *cells in zip(
                *filter(None, csv.reader(content.decode().splitlines(True))), strict=False
            ):
                if set(cells) - {"", "NULL"}:
                    filled[name.lower(), header.lower()] = name, header

    keys = []
    for database in sorted(wanted):
        for statement in files[PurePosixPath(database, "schema.sql")].decode().split("CREATE TABLE")[1:]:
            table = re.findall("`([^`]+)`", statement)[1]
            for columns, referenced, referenced_columns in _FOREIGN_KEY.findall(statement):
                for column, key in zip(columns.split(", "), referenced_columns.split(", "), strict=True):
                    ends = [(table, column), (referenced, key)]
                    ends = [
                        (f"{database}/{name}.csv".lower(), each.strip("`").lower()) for name, each in ends
                    ]
                    if all(end in filled for end in ends):
                        keys.append(ForeignKey(*filled[ends[0]], *filled[ends[1]]))
    return keys
