"""The method for an update: the one that was asked for, or else the index's own."""

from __future__ import annotations

import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from twinbench.core import registry
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.options import build_config, changed_options
from twinbench.core.progress import progress_bar
from twinbench.core.registry import MethodReference
from twinbench.core.table import Table
from twinbench.datasets.sources.references import local_path
from twinbench.running.machine import repeatable
from twinbench.serving.index.folders import OwnFolders
from twinbench.serving.index.recipe import Recipe, is_whole_model, learns_from_lake
from twinbench.serving.model_folder import MODEL_FILE, read_model_record
from twinbench.serving.models import checked_config, class_name, load_model, require_named
from twinbench.serving.stored_model import Model
from twinbench.serving.tasks.tables import DEFAULT_METHOD
from twinbench.tasks.search.options import ExpandedByDefault, for_saved_model, search_options


@dataclass(frozen=True)
class MethodChoice:
    """Settles an update's method and model, from what was asked for and what the index already has."""

    index: Path
    folders: OwnFolders
    method: MethodReference | None
    device: str

    def recipe(self, before: Recipe | None, model: Path | None, options: Mapping[str, object]) -> Recipe:
        """The update's recipe. A user's model is copied into the index, and any other is fitted later."""
        reference = self._reference(before, model)
        require_named(
            str(reference), self.method, f"{model} was trained" if model else f"{self.index} was made"
        )
        offered = search_options(registry.find_method(reference).cls)
        own = {key: value for key, value in options.items() if key not in offered.model_fields}
        kept = before if before and model is None and before.names(self.method) else None
        if own and (model or (kept and kept.trained)):
            raise UserError(
                "A trained model keeps its options. Leave out --set, or train it again with them."
            )
        recipe = self._with_copy_of(model, before) if model else self._with_method(reference, kept, own)
        if recipe.trained:
            offered = for_saved_model(offered)

        expand: bool | Literal["if small"]
        if "expand" in options and "expand" in offered.model_fields:
            expand = build_config(offered, options).model_dump()["expand"]
        elif before and (kept or (model and recipe.model == before.model)):
            expand = before.expand
        else:
            expand = "if small" if offered is ExpandedByDefault else False
        return recipe.model_copy(update={"expand": expand})

    def _reference(self, before: Recipe | None, model: Path | None) -> MethodReference:
        if self.method:
            return self.method
        if model:
            return read_model_record(model).method
        return before.method if before else DEFAULT_METHOD

    def _with_method(
        self, reference: MethodReference, kept: Recipe | None, options: Mapping[str, object]
    ) -> Recipe:
        """The recipe of an update that names no model. `kept` is the index's own, if its method stays."""
        if kept and kept.trained:
            if is_whole_model(self.index / str(kept.model)):
                return kept
            origin = local_path(kept.origin) if kept.origin else None
            if origin and self._is_original(origin, kept):
                return self._with_copy_of(origin, kept)
            raise UserError(f"The model in {self.index} is damaged. Name the model again with --model.")
        if kept and not options:
            return kept.model_copy(update={"model": None})
        found = registry.find_method(reference)
        config = checked_config(found, {**(kept.options if kept else {}), **options})
        return Recipe(method=found.argument, options=changed_options(config))

    def fitted(
        self, recipe: Recipe, model: Model[Any], provenance: dict[str, str], lake: Sequence[Table], anew: bool
    ) -> Recipe:
        """The recipe with a stored model: an earlier update's unless `anew`, or one fitted on the lake."""
        purpose = digest(class_name(recipe.method), recipe.options, provenance)
        folder = None if anew else self.folders.serving(purpose)
        if folder is None or not is_whole_model(folder):
            if learns_from_lake(retriever := recipe.retriever(model)):
                title = f"fitting {recipe.method} on the tables"
                with repeatable(0, 1, model.method.context.device), progress_bar(title, None):
                    retriever.fit(lake)
            folder = self.folders.new("model")
            model.save(folder)
            self.folders.note(folder.name, purpose)
        return recipe.model_copy(update={"model": folder.name})

    def _is_original(self, model: Path, before: Recipe) -> bool:
        copy = self.folders.serving(copy_purpose(model)) if is_whole_model(model) else None
        return copy is not None and copy.name == before.model

    def _with_copy_of(self, model: Path, before: Recipe | None) -> Recipe:
        """The recipe with the index's own copy of a model, so that the index outlives the model's folder."""
        record = read_model_record(model)
        if not is_whole_model(model):
            load_model(model)  # raises the error that says what is wrong
        copy = self.folders.serving(copy_purpose(model))
        same = before is not None and before.trained and copy is not None and copy.name == before.model
        if copy is None or not is_whole_model(copy):
            copy = self.folders.new("model")
            for name in (*(Path(record.subfolder, file) for file in record.files), Path(MODEL_FILE)):
                (copy / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(model / name, copy / name)
            self.folders.note(copy.name, copy_purpose(model))
        fields = {
            "method": record.method,
            "model": copy.name,
            "trained": True,
            "origin": model.resolve().as_uri(),
        }
        return before.model_copy(update=fields) if before and same else Recipe.model_validate(fields)


def copy_purpose(model: Path) -> str:
    """The purpose under which an index notes its copy of a user's model."""
    return digest(read_model_record(model).model_dump())
