"""From `--set KEY=VALUE` to typed configs."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from types import NoneType
from typing import Any, TypeVar, get_args, get_type_hints

from pydantic import ValidationError
from pydantic.fields import FieldInfo

from twinbench.core.contracts import Config, Method
from twinbench.core.errors import UserError, unknown

ConfigT = TypeVar("ConfigT", bound=Config)


def config_class(method: type[Method]) -> type[Config]:
    """The type that a method's `config` is annotated with."""
    declared: type[Config] = get_type_hints(method)["config"]
    return declared


def parse_assignments(assignments: Iterable[str], flag: str = "--set") -> dict[str, str]:
    """Read KEY=VALUE texts. A dash in a key stands for an underscore."""
    options = {}
    for assignment in assignments:
        key, equals, value = assignment.partition("=")
        if not equals:
            raise UserError(f"{flag} takes KEY=VALUE, such as {flag} epochs=5, not '{assignment}'.")
        options[key.strip().replace("-", "_")] = value
    return options


def require_known(options: Iterable[str], known: Iterable[str], owner: str) -> None:
    """Raise UserError for the first option that `owner` lacks."""
    names = set(known)
    for key in options:
        if key not in names:
            raise unknown(f"option of {owner}:", key, names)


def build_config(cls: type[ConfigT], options: Mapping[str, object]) -> ConfigT:
    """A config from those of `options` that the class has. Texts are read as option_text() writes them."""
    given = {key: value for key, value in options.items() if key in cls.model_fields}
    values = {
        key: None if _means_none(value, cls.model_fields[key]) else value for key, value in given.items()
    }
    try:
        return cls.model_validate(values)
    except ValidationError as error:
        refusals = {str(each["loc"][0]): each for each in reversed(error.errors()) if each["loc"]}
    try:
        return cls.model_validate(values | {key: _as_list(values[key]) for key in refusals.keys() & values})
    except ValidationError as error:
        fault = error.errors()[0]
        if not fault["loc"]:
            raise UserError(f"Bad options: {fault['msg'].rstrip('.')}.") from error
        # Neither reading fits this option, so the message is about the value as it was typed.
        key = str(fault["loc"][0])
        cause = refusals.get(key, fault)["msg"].rstrip(".")
        raise UserError(f"Bad option {key}={given.get(key, '')}: {cause}.") from error


def changed_options(config: Config) -> dict[str, Any]:
    """The options that aren't at their defaults, as JSON values."""
    return config.model_dump(mode="json", exclude_defaults=True)


def option_text(value: object) -> str:
    """An option's value, written as `--set` takes it."""
    if isinstance(value, list | tuple):
        return ",".join(map(option_text, value))
    return str(value).lower() if isinstance(value, bool) or value is None else str(value)


def set_arguments(options: Mapping[str, object]) -> list[str]:
    """The arguments of a command that give these options, as in `--set epochs=5`."""
    return [word for key, value in options.items() for word in ("--set", f"{key}={option_text(value)}")]


def require_count(k: Any) -> None:
    """Refuse anything but a number of answers to return."""
    if isinstance(k, bool) or not isinstance(k, Integral) or int(k) < 1:
        raise UserError(f"k must be a whole number of at least 1, not {k!r}.")


def _means_none(value: object, field: FieldInfo) -> bool:
    """Whether it is the text `none`, and is given to an option that may be None."""
    takes_none = any(each in (None, NoneType) for each in get_args(field.annotation))
    return takes_none and isinstance(value, str) and value.lower() == "none"


def _as_list(value: object) -> object:
    """The items of a text such as `64,32`. Any other value stays as it is."""
    if not isinstance(value, str):
        return value
    return [item.strip() for item in value.split(",") if item.strip()]
