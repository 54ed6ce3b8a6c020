"""The base of every method that finds the nearest known questions, a plug-in's included."""

from abc import abstractmethod
from collections.abc import Sequence

from twinbench.core.contracts import State
from twinbench.methods.patterns.selection.voting import NeighbourConfig, NeighbourVote
from twinbench.tasks.patterns.contract import Matches, PatternMethod, Pool
from twinbench.tasks.patterns.types import Asked


class NeighbourMethod(PatternMethod):
    """Finds the nearest known questions, and chooses examples from them in the way that sps-plus does.

    Define `neighbours`, and a `fit` that calls `super().fit(pool)`. The neighbours vote for their kinds of
    query. A set of examples is chosen from the votes, and a question that is unlike the known ones is
    rejected. With `vote=false`, the examples are the neighbours themselves.
    """

    config: NeighbourConfig
    vote: NeighbourVote | None = None

    @abstractmethod
    def neighbours(self, questions: Sequence[Asked], k: int) -> Matches:
        """The k nearest known questions of the whole pool, in the form that `PatternMethod.rank` returns.

        A distance should go from 0, for the same question, to 1, for one with nothing in common.
        """

    @property
    def keeps_to_database(self) -> bool:  # type: ignore[override]
        """A vote keeps to the question's database, whereas the neighbours can be of any."""
        return self.vote is not None

    def fit(self, pool: Pool) -> None:
        """Keep what the vote needs of the pool."""
        self.vote = NeighbourVote.of(pool, self.config) if self.config.vote else None

    def rank(self, questions: Sequence[Asked], k: int) -> Matches:
        """The examples that the neighbours vote for, or else the neighbours."""
        if self.vote is None:
            return self.neighbours(questions, k)
        return self.vote.rank(self.neighbours, questions, k)

    def state(self) -> State:
        """Every attribute that prepare() didn't add."""
        return super().state() | self.vote_state()

    def restore(self, state: State) -> None:
        """Take on what `state()` gave."""
        super().restore(state)
        self.restore_vote(state)

    def vote_state(self) -> State:
        """For a method that defines its own `state`: the part of it that `restore_vote` reads."""
        return {"vote": self.vote and self.vote.state()}

    def restore_vote(self, state: State) -> None:
        """Choose examples as the method did that had this state."""
        if state.get("vote"):
            self.vote = NeighbourVote.from_state(state["vote"], self.config)
        else:
            # A model that is older than the option gets its default, which is to vote. But its β fits only
            # the distances of neighbours, so it must not start voting when examples are added.
            self.vote, self.config = None, self.config.model_copy(update={"vote": False})
