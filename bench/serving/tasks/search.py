"""A retriever that was fitted on a lake. An index puts it to use."""

from dataclasses import dataclass

from twinbench.serving.stored_model import Model
from twinbench.tasks.search.contract import Retriever


@dataclass(frozen=True)
class SearchModel(Model[Retriever]):
    """A model that holds what a retriever learned, and none of the lake's index."""

    subject = "lakes"
    command = "index --model"


MODEL = SearchModel
