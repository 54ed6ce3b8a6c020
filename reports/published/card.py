"""A submission's card: what its authors say of each method, in a TOML file that they can edit."""

import json
import tomllib
from collections.abc import Mapping
from pathlib import Path

from pydantic import ValidationError

from twinbench.core.errors import UserError, first_fault
from twinbench.core.record import Record

CARD_FILE = "card.toml"
CARD_VERSION = 1
_QUESTIONS = {
    "description": "What the method is",
    "trained_on": "All that it was trained or tuned on, its pretrained parts too",
    "code": "Where its code is: an https:// address",
    "commands": "What repeats the records, from the root of that code",
}


class MethodCard(Record):
    """What a reader needs in order to trust, and to repeat, a submitted method's rows."""

    description: str = ""
    trained_on: str = ""
    code: str = ""
    commands: tuple[str, ...] = ()

    @property
    def blanks(self) -> list[str]:
        """The fields that still have to be filled in."""
        return [name for name in _QUESTIONS if not "".join(getattr(self, name)).strip()]


class _Card(Record):
    version: int
    methods: dict[str, MethodCard]


def read_card(file: Path) -> dict[str, MethodCard]:
    """Each method's card, by the method's name. Raises UserError if the file isn't one."""
    try:
        card = _Card.model_validate(tomllib.loads(file.read_text(encoding="utf-8-sig")))
    except ValidationError as error:
        cause = first_fault(error)
    except (OSError, ValueError) as error:
        cause = str(error)
    else:
        if card.version > CARD_VERSION:
            raise UserError(f"{file} is from a newer twinbench. Upgrade to read it.")
        return card.methods
    raise UserError(f"{file} isn't a submission's card ({cause}). Mend it, or move it away and submit again.")


def card_text(cards: Mapping[str, MethodCard]) -> str:
    """The file that read_card() reads, with each field's question above it."""
    lines = [f"version = {CARD_VERSION}"]
    for method, card in cards.items():
        lines += ["", f"[methods.{_toml(method)}]"]
        for name, question in _QUESTIONS.items():
            lines += [f"# {question}", f"{name} = {_toml(getattr(card, name))}"]
    return "\n".join(lines) + "\n"


def _toml(value: object) -> str:
    # JSON's strings and arrays are TOML's, but for one control character.
    return json.dumps(value, ensure_ascii=False, indent=4).replace("\x7f", r"\u007f")
