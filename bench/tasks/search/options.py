"""The option that every retriever takes, beside its own."""

from pydantic import Field

from twinbench.core.contracts import Config, Method
from twinbench.core.options import config_class

_MEANING = "In search by a table, let the tables' neighbours count too"


class PlainByDefault(Config):
    """The options of a method that is expanded only on request."""

    expand: bool = Field(False, description=_MEANING)


class ExpandedByDefault(Config):
    """The options of a method whose class sets `expand_by_default`."""

    expand: bool = Field(True, description=_MEANING)


def search_options(method: type[Method]) -> type[Config]:
    """The options that the task adds to a method. One with its own `expand`, like `sketch`, gets none."""
    if "expand" in config_class(method).model_fields:
        return Config
    return ExpandedByDefault if getattr(method, "expand_by_default", False) else PlainByDefault


def for_saved_model(options: type[Config]) -> type[Config]:
    """The same options for a saved model, which is expanded only on request.

    Its hits then keep the scores that `compare` gives and that its threshold goes by. `run --model` and
    `index --model` both follow this, so a board measures the retriever that `search` runs.
    """
    return PlainByDefault if options is ExpandedByDefault else options
