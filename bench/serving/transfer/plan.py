"""The plan of a run in which a saved model takes the place of a method that is to be fitted."""

from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from twinbench.core.contracts import Method
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.options import build_config, set_arguments
from twinbench.core.registry import FoundMethod
from twinbench.core.source import source_digest
from twinbench.core.task import Fold
from twinbench.methods.traits import built_in_traits
from twinbench.results.record import MethodRecord
from twinbench.running.corpora import LoadedDataset
from twinbench.running.identity import Code
from twinbench.running.plan import Plan
from twinbench.running.request import Request
from twinbench.serving.stored_model import Model
from twinbench.serving.transfer.leakage import leakage_notes


def option_refusal(option: str) -> UserError:
    """The error for an option that would need another fit."""
    return UserError(
        f"A saved model keeps the options that it was trained with. Leave out '{option}', or train a model "
        "with it."
    )


class ModelPlan(Plan):
    """A plan that tests what the board's folds test, and gives the model nothing to learn from.

    Args:
        model: The opened model.
        folder: Where it lies, as the user named it.
    """

    def __init__(
        self,
        method: FoundMethod,
        dataset: LoadedDataset,
        request: Request,
        device: str,
        threads: int,
        code_of: Callable[[type[Method]], Code],
        *,
        model: Model[Any],
        folder: str,
    ) -> None:
        # A method's own option may share its name with one of the task's, as sketch's `expand` does.
        if fixed := sorted(request.options.keys() & type(model.method.config).model_fields.keys()):
            raise option_refusal(fixed[0])
        options = {**request.options, **model.method.config.model_dump(mode="json")}
        super().__init__(method, dataset, replace(request, options=options), device, threads, code_of)
        self.model, self.folder, self.origin = model, folder, Path(folder).expanduser()
        self.fitted_class = method.cls
        self.options = build_config(self.task.options_for_saved_model(method.cls), request.options)
        needs_threshold = self.task.metric(self.task.main_metric).at_chosen_threshold
        if needs_threshold and model.record.threshold is None:
            raise UserError(
                f"{folder} was fitted on a lake, so it has no threshold for the pairs of {dataset.name}. "
                "Score it on a lake, or train it on labelled pairs."
            )
        # Cut as for a method that needs no validation slice, which a small corpus may not have room for.
        cut = self.task.folds(dataset.corpus, self.split, self.task.stand_in_without_labels(), self.options)
        folds = [self._for_testing(fold, needs_threshold) for fold in cut]
        self.notes = leakage_notes(model, folder, dataset.base or dataset, folds)
        self.dataset, self.folds = model.with_examples(folder, dataset, self.split, folds)

    def _for_testing(self, fold: Fold, needs_threshold: bool) -> Fold:
        """The fold with nothing to train or tune on. A dev part that is only reported stays."""
        nothing = fold.test[:0]
        validation = nothing if needs_threshold else fold.validation
        return Fold(
            fold.index, nothing, validation, fold.test, fitted=True, threshold=self.model.record.threshold
        )

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The method's inputs and the model's record, which holds the checksum of each of its files."""
        return {**super().inputs, "saved model": digest(self.model.record.model_dump(exclude={"subfolder"}))}

    @cached_property
    def sources(self) -> dict[str, str]:
        """The digests of a plan's source code, with those of this module and of the model's class."""
        modules = __name__, type(self.model).__module__
        return {**super().sources, **{module: source_digest(module) for module in modules}}

    @cached_property
    def record(self) -> MethodRecord:
        """The method's record, named `METHOD trained on CORPUS` to tell it from one that a board fits."""
        record, saved = super().record, self.model.record
        trained = f"trained on {saved.dataset or 'other tables'}"
        threshold = "" if saved.threshold is None else f" Its own threshold is {saved.threshold:.4g}."
        return record.model_copy(
            update={
                "name": f"{record.name} {trained}",
                "description": f"A saved model, {trained}, and not fitted again here.{threshold}\n\n"
                f"{record.description}",
                "variant_of": None,
                "traits": record.traits or built_in_traits(record.name, record.config, self.dataset.name),
            }
        )

    def prepared_method(self) -> Method:
        """The fitted method, with the task's contract."""
        return self.adapted(self.model.method)

    def arguments(self) -> list[str]:
        """The command that repeats the run. It names a user's file again, but not the method's options."""
        arguments = ["run", "--model", self.folder]
        if self.method.file:
            arguments += ["--method", self.method.argument]
        arguments += [*self.dataset.arguments, "--split", self.split]
        of_task = type(self.options).model_fields
        options = {key: value for key, value in self.record.shown_options.items() if key in of_task}
        return [*arguments, *set_arguments(options), *self.closing_arguments()]
