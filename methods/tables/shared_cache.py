"""A cache for the methods that are fitted many times on the same tables."""

from typing import Self, TypeVar

Key = TypeVar("Key")
Value = TypeVar("Value")


class SharedCache(dict[Key, Value]):
    """A dict that a method's deep copies share, so that all of its fits read each table only once.

    Another process gets an empty one, since reading again is cheaper than sending the content.
    """

    def __deepcopy__(self, memo: object) -> Self:
        return self

    def __reduce__(self) -> tuple[type[Self], tuple[()]]:
        return type(self), ()
