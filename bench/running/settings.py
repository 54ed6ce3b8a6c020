"""How runs are carried out, as opposed to what they are."""

from dataclasses import dataclass

from twinbench.core.errors import UserError


@dataclass(frozen=True)
class Settings:
    """The options of `twinbench run` that say how to run.

    Attributes:
        jobs: Folds to run at once, in separate processes. By default, as many as cores and memory allow
            for built-in methods on the CPU, and otherwise one. The scores are a serial run's.
        scheduler: The address of a Dask scheduler to send the folds to.
        device: cpu, cuda, cuda:N, mps, or auto for a GPU where there is one.
        threads: For each job. Their number changes sums, and so a trained model.
        force: Compute again what is already stored.
        retime: Measure again a latency that other work disturbed.
        encoding: Of the text files in a folder dataset, where it shouldn't be guessed.
    """

    jobs: int | None = None
    scheduler: str | None = None
    device: str = "cpu"
    threads: int = 1
    force: bool = False
    retime: bool = False
    encoding: str | None = None

    def __post_init__(self) -> None:
        for name, count in (("jobs", self.jobs), ("threads", self.threads)):
            if count is not None and count < 1:
                raise UserError(f"{name} must be 1 or more, not {count}. Leave it out for the default.")
