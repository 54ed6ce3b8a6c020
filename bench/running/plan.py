"""A request, resolved: its method, config, corpus and folds."""

import inspect
from collections.abc import Callable
from functools import cached_property

from twinbench.core.contracts import Config, Context, Method
from twinbench.core.errors import UserError
from twinbench.core.hashing import digest
from twinbench.core.options import build_config, changed_options, config_class, option_text
from twinbench.core.plug_ins import is_built_in
from twinbench.core.registry import FoundMethod
from twinbench.core.source import source_digest
from twinbench.core.table import Table
from twinbench.core.task import Fold
from twinbench.results.record import MethodRecord
from twinbench.running.corpora import LoadedDataset
from twinbench.running.identity import Code, code_of, declared_inputs
from twinbench.running.request import Request
from twinbench.tasks import AnyTask


def require_served(method: FoundMethod, dataset: str, task: AnyTask) -> None:
    """Raise UserError unless the method can enter the dataset's task."""
    if not task.serves(method.cls):
        raise UserError(task.refusal(method.cls, method.name, dataset))


class Plan:
    """All that one run is to do. Making it checks the request, and computes nothing."""

    def __init__(
        self,
        method: FoundMethod,
        dataset: LoadedDataset,
        request: Request,
        device: str = "cpu",
        threads: int = 1,
        code_of: Callable[[type[Method]], Code] = code_of,
    ) -> None:
        require_served(method, dataset.name, dataset.task)
        self.method, self.dataset, self.task, self.request = method, dataset, dataset.task, request
        self.seed, self.device, self.threads = request.seed, device, threads
        self.split = self.task.resolve_split(dataset.corpus, request.split)
        self.config = build_config(config_class(method.cls), request.options)
        self.options: Config = build_config(self.task.options_for(method.cls), request.options)
        # A subclass may fit or predict otherwise, so it doesn't inherit the claim.
        self.fitted_class: type[Method] = vars(method.cls).get("same_fit_as") or method.cls
        self.code_of = code_of
        self.origin = method.file  # tells apart methods of one name
        self.notes: list[str] = []  # for the result, beside the task's own

    @cached_property
    def folds(self) -> list[Fold]:
        """The split's folds, with the parts that this method needs, such as a validation slice."""
        return self.task.folds(self.dataset.corpus, self.split, self.method.cls, self.options)

    @cached_property
    def inputs(self) -> dict[str, str]:
        """The models and files that the method is known to depend on."""
        return declared_inputs(self.method.cls, self.config)

    @cached_property
    def sources(self) -> dict[str, str]:
        """By module: the digests of twinbench's own code in a fit, which a worker must share."""
        modules = {
            "twinbench.running.job",
            type(self.task).__module__,
            *self.task.adapter_modules(self.method.cls),
            *(cls.__module__ for cls in self.fitted_class.__mro__),
        }
        return {name: source_digest(name) for name in sorted(modules) if name.startswith("twinbench.")}

    @cached_property
    def record(self) -> MethodRecord:
        """The method, as its result describes it."""
        cls = self.method.cls
        config = self.config.model_dump(mode="json") | self.options.model_dump(mode="json")
        return MethodRecord(
            name=self.method.name,
            description=inspect.cleandoc(cls.__doc__ or ""),
            config=config,
            changed=changed_options(self.config) | changed_options(self.options),
            code=digest(self.code_of(cls).key, self.sources, self.inputs)[:16],
            version=self.task.version_of(cls),
            inputs=self.inputs,
            title=self.request.label,
            swept=tuple(key for key in self.request.swept if key in config),
            # A user's subclass is a method of its own, whatever its base is an ablation of.
            variant_of=vars(cls).get("variant_of"),
            rival_options=cls.rival_options,
            traits=None if is_built_in(cls) else self.task.stated_traits(cls),
        )

    @property
    def timed(self) -> bool:
        """Whether its latency is measured. A perturbed board leaves that to the unchanged one."""
        return self.dataset.perturbation is None

    @property
    def title(self) -> str:
        """The run's name in progress lines."""
        return f"{self.record.label} on {self.dataset.name} ({self.split}, seed {self.seed})"

    def prepared_method(self) -> Method:
        """A new, unfitted method, with the task's contract."""
        context = Context(seed=self.seed, unlabelled_tables=self._unlabelled_tables)
        method = self.fitted_class.create(self.config, context)
        method.context = Context(seed=self.seed)
        return self.adapted(method)

    def adapted(self, method: Method) -> Method:
        """The method with the task's contract, and with any step that the task's options add."""
        adapted: Method = self.task.with_options(self.task.adapt(method), self.options)
        return adapted

    def arguments(self) -> list[str]:
        """The arguments of the command that repeats it, but for the seed."""
        arguments = ["run", "--method", self.method.argument, *self.dataset.arguments, "--split", self.split]
        for key, value in self.record.shown_options.items():
            text = option_text(value)
            arguments += [
                "--sweep" if key in self.record.swept and "," not in text else "--set",
                f"{key}={text}",
            ]
        return [*arguments, *self.closing_arguments()]

    def closing_arguments(self) -> list[str]:
        """The last of arguments(): those for its label, its device and its threads."""
        arguments = []
        if self.request.label:
            arguments += ["--label", self.request.label]
        if self.device != "cpu":
            arguments += ["--device", self.device]
        return arguments if self.threads == 1 else [*arguments, "--threads", str(self.threads)]

    def _unlabelled_tables(self) -> list[Table]:
        from twinbench.datasets.unlabelled import unlabelled_tables

        # Before any perturbation, which would hide that a table overlaps one under test.
        unchanged = self.dataset.base or self.dataset
        return unlabelled_tables(self.task.tables_under_test(unchanged.corpus))
