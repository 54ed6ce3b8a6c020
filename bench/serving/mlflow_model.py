"""The loader that a saved model's MLmodel file names, through which MLflow serves it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from mlflow.exceptions import MlflowException

from twinbench.core.errors import UserError
from twinbench.serving.models import load_model
from twinbench.serving.stored_model import Model


@dataclass(frozen=True)
class ServedModel:
    """A twinbench model with the interface of MLflow's `python_function` flavor."""

    model: Model[Any]

    def predict(self, model_input: pd.DataFrame, params: Mapping[str, Any] | None = None) -> list[Any]:
        """An answer for each row, with the fields that the model's command prints as JSON."""
        if len(model_input) == 1 and not any(map(pd.api.types.is_scalar, model_input.iloc[0])):
            model_input = model_input.explode(list(model_input))  # MLflow puts whole columns in one row
        rows = [
            {name: text for name, text in row.items() if isinstance(text, str)}
            for row in model_input.to_dict("records")
        ]
        try:
            for name in self.model.signature.required if self.model.signature else ():
                if not all(name in row for row in rows):
                    raise UserError(f"A row has no {name}. Give it as text.")
            return self.model.answer_rows(rows, **(params or {}))
        except UserError as error:
            raise MlflowException.invalid_parameter_value(str(error)) from error


def _load_pyfunc(path: str) -> ServedModel:
    """MLflow calls a loader module's function of this name."""
    return ServedModel(load_model(path))
