"""A LangChain example selector. It needs the extra `langchain`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from twinbench.core.errors import UserError, install_advice
from twinbench.serving.models import load_model
from twinbench.serving.tasks.patterns import inputs
from twinbench.serving.tasks.patterns.model import PatternModel
from twinbench.tasks.patterns.types import Schema

try:
    from langchain_core.example_selectors import BaseExampleSelector
except ImportError as error:
    raise ImportError(f"The example selector needs langchain-core. {install_advice('langchain')}") from error

_QUESTION_KEYS = ("question", "input", "text")


class PatternExampleSelector(BaseExampleSelector):
    """Chooses few-shot examples for text-to-SQL by the pattern of their SQL.

    An example has its question under `question`, `input` and `text`, its SQL under `sql` and `query`, its
    `distance`, and the other columns of the file that it came from. So the usual prompts fit as they are.

    Args:
        model: A pattern model, or its folder.
        k: How many examples to choose.
        input_key: The prompt's variable that holds the question. By default `question`, `input` or `text`,
            or the only one.
        schema: As for `PatternModel.match`. The prompt's variable `db_id`, if any, says which of several.
        example_keys: The keys that an example keeps. By default all.
        escape_braces: Double the braces in examples, as in Postgres's '{a,b}'. `FewShotPromptTemplate` needs
            that, since it formats the joined prompt once more. `FewShotChatMessagePromptTemplate` doesn't.
    """

    def __init__(
        self,
        model: PatternModel | str | Path,
        k: int = 5,
        *,
        input_key: str | None = None,
        schema: Schema | str | Path | None = None,
        example_keys: Sequence[str] | None = None,
        escape_braces: bool = False,
    ) -> None:
        loaded = PatternModel.required(load_model(model) if isinstance(model, str | Path) else model)
        self.model, self.k, self.input_key, self.example_keys = loaded, k, input_key, example_keys
        self.schema, self.escape_braces = schema, escape_braces
        if schema is not None:  # read a file of one schema once, not for each prompt
            [first, *others] = inputs.given_schemas(schema, loaded.sql_dialect, None).values()
            self.schema = schema if others else first

    def add_example(self, example: dict[str, Any]) -> None:
        """Make a question with its `sql` or `query` available at once. `model.save` keeps it."""
        named = {("text" if key == self.input_key else key): value for key, value in example.items()}
        self.model.add(named, schema=self.schema)

    def select_examples(self, input_variables: dict[str, Any]) -> list[dict[str, Any]]:
        """The k best examples for the question among the variables, best first."""
        asked, database = self._question_key(input_variables), input_variables.get("db_id")
        answer = self.model.match(str(input_variables[asked]), self.k, schema=self.schema, database=database)
        examples = [
            dict.fromkeys((*_QUESTION_KEYS, asked), each["text"]) | {"query": each["sql"]} | each
            for each in answer.examples
        ]
        return [
            {key: self._shown(each.get(key, "")) for key in self.example_keys or each} for each in examples
        ]

    def _question_key(self, variables: dict[str, Any]) -> str:
        only = list(variables) if len(variables) == 1 else []
        for key in [self.input_key] if self.input_key else [*_QUESTION_KEYS, *only]:
            if key in variables:
                return key
        raise UserError(f"No question among the variables {', '.join(variables)}. Set input_key.")

    def _shown(self, value: object) -> object:
        if self.escape_braces and isinstance(value, str):
            return value.replace("{", "{{").replace("}", "}}")
        return value
