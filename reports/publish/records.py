"""Stored runs as the files of published records."""

from pathlib import PurePath

from twinbench.reports.tables.wording import slug
from twinbench.results.record import Result


def row_identity(result: Result) -> tuple[str, str, str]:
    """Equal for the records of one published row: its corpus, its split, and its method with its options."""
    return result.dataset.name, result.split, result.method.full_name


def record_name(result: Result) -> str:
    """Its path under a folder of records."""
    dataset, split, label = row_identity(result)
    return f"{dataset}/{split}-{slug(label)}-seed{result.seed}.json"


def for_publishing(result: Result, origin: str | None = None) -> Result:
    """Without the learning curves, which no report reads, or the folders of the machine that made it."""
    return result.model_copy(
        update={
            "method": result.method.model_copy(update={"origin": origin}),
            "arguments": [
                PurePath(word).name if PurePath(word).is_absolute() else word for word in result.arguments
            ],
            "folds": [fold.model_copy(update={"history": []}) for fold in result.folds],
        }
    )


def record_text(result: Result) -> str:
    """What its file holds."""
    return result.model_dump_json() + "\n"
