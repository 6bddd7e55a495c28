"""Our searches say which instances they accept, so that a method is a short list of them."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Generic, TypeVar

from wflopt.core import PROBLEMS, Instance
from wflopt.solvers.base.options import Options

Found = TypeVar("Found")
Step = Callable[[Instance, Options], Found]


@dataclass(frozen=True)
class Search(Generic[Found]):
    run: Step[Found]
    problems: Collection[str]
    knows: frozenset[str]
    """The `Instance.features` that it honours."""

    def accepts(self, instance: Instance) -> bool:
        return instance.problem in self.problems and instance.features <= self.knows

    def __call__(self, instance: Instance, options: Options) -> Found:
        return first_that_accepts(self)(instance, options)


def accepts(
    *features: str, problems: Collection[str] = PROBLEMS
) -> Callable[[Step[Found]], Search[Found]]:
    """Marks a function as a search for these problems, with any of these features or none."""
    return lambda run: Search(run, problems, frozenset(features))


def first_that_accepts(*searches: Search[Found]) -> Step[Found]:
    """An instance that none accepts is refused, and never solved as if it lacked a feature."""

    def run(instance: Instance, options: Options) -> Found:
        for search in searches:
            if search.accepts(instance):
                return search.run(instance, options)
        features = ", ".join(sorted(instance.features)) or "nothing more"
        raise NotImplementedError(f"no search accepts {instance.problem} with {features}")

    return run
