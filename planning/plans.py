"""All T rounds of problems (3) and (5), from the paper's constants."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from wflopt.core import Constants, Constraint, Cost, Fleet, InputError, Result, Status, WholeRun
from wflopt.core.goals import require_positive
from wflopt.planning.plan import Plan
from wflopt.planning.planner import plan_run
from wflopt.planning.runs import MAX_ROUNDS, make_run
from wflopt.planning.solvable import why_unfit
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, Options, check_limits
from wflopt.solvers.methods.registry import ONLINE, QUICK, MethodLike, find_method, tagged
from wflopt.solvers.plugins.rules import PartsLike, Rules
from wflopt.solvers.run.comparison import Comparison, compare_with
from wflopt.solvers.run.solving import once_loaded, prepare

_ROUND_SECONDS = 5e-5
"""About what it takes to set up a round and add it to the totals, with no solving."""


def plan(
    fleet: Fleet | Sequence[Fleet],
    constants: Constants,
    problem: str = "iid",
    method: MethodLike = "exact",
    *,
    parameters: Mapping[str, Any] | None = None,
    integer: bool = True,
    constraints: PartsLike[Constraint] = (),
    costs: PartsLike[Cost] = (),
    min_participation: float | None = None,
    time_budget: float | None = None,
    initial_distance: float | None = None,
    time_limit: float = DEFAULT_TIME_LIMIT,
    seed: int = 0,
    solver: str | None = None,
) -> Plan:
    """Schedule every round of a training run.

    Parameters
    ----------
    fleet : Fleet or list of Fleet
        One for all rounds, or one for each round.
    constants : Constants
        They give the number of rounds, at most 100,000, and each round's weights.
    problem : str
        As in `Instance`.
    method : str or callable
        As in `solve`. If it has a parameter `history`, that gets the earlier rounds' results.
    parameters : mapping, optional
        The method's own parameters, by name.
    integer : bool
        Whether batches are whole, so that the plan can be carried out.
    constraints : list of Constraint, callable or str
        Rules, or a function of a fleet that returns them, or `file.py:function`. A `Constraint`
        holds in each round, and a `RunConstraint` for the sum over the rounds.
    costs : list of Cost, callable or str
        Further terms of each round's objective, in the same forms.
    min_participation : float, optional
        Each device takes part in at least this share of the rounds that list it, rounded up.
    time_budget : float, optional
        Seconds for all rounds together. The plan then seeks the least sum of the loss bound and
        the costs, and xi plays no part.
    initial_distance : float, optional
        `|w_0 - w*|`, for the first term of the loss bound, which is otherwise left out.
    time_limit : float
        Seconds for working out the whole plan.
    seed : int
        For the method's random choices.
    solver : str, optional
        As in `solve`.

    Returns
    -------
    Plan
        Its `rounds` has a `Result` for each round. It also has a `status`, the `total_time` in
        seconds, the `loss_bound` and the total of each of its `costs`, and prints as a table.
        `participation` has each device's share of the rounds, by name, and `jain_index` is 1 if
        those shares are all equal. A plan that breaks a rule is `invalid`, and
        `broken_constraint` has the rule's name.

    Raises
    ------
    InputError
        If the method does not fit, or a list of fleets has another length than the run.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> constants = wflopt.Constants(0.5, 2, 1, 0.5, sigma=20, rounds=3)
    >>> [result.schedule.batch for result in wflopt.plan(fleet, constants).rounds]
    [array([22.]), array([32.]), array([45.])]
    """
    check_limits(time_limit, seed=seed)
    if initial_distance is not None:
        require_positive("initial_distance", initial_distance, or_zero=True)
    options = Options(time_limit, seed=seed, solver=solver)
    row = find_method(method).with_parameters(parameters or {})
    if constants.rounds <= MAX_ROUNDS and not options.can_afford(constants.rounds * _ROUND_SECONDS):
        too_short = f"the time limit is too short even to list {constants.rounds:,} rounds"
        unlisted = WholeRun([], constants, {}, time_budget)
        return Plan(unlisted, row.name, Status.TIME_LIMIT, [], reason=too_short)
    rules = Rules(constraints, costs, min_participation=min_participation)
    run = make_run(fleet, constants, problem, integer, rules, time_budget)
    if reason := why_unfit(row, run):
        raise InputError(f"{row.name} does not fit this fleet: {reason}")
    prepare(row, run.rounds[0])
    made = once_loaded(row, partial(plan_run, run, row), options)
    return replace(made, initial_distance=initial_distance)


def compare_plans(
    fleet: Fleet | Sequence[Fleet],
    constants: Constants,
    problem: str = "iid",
    methods: Sequence[MethodLike] | None = None,
    *,
    integer: bool = False,
    constraints: PartsLike[Constraint] = (),
    costs: PartsLike[Cost] = (),
    min_participation: float | None = None,
    time_budget: float | None = None,
    **options: Any,
) -> Comparison:
    """Measure several methods' gaps in the objective summed over all rounds of a run.

    Parameters
    ----------
    fleet, constants, problem
        As in `plan`.
    methods : list of str or callable, optional
        As in `compare`. The default leaves out the models and `enumerate`. Under rules for the
        whole run, it adds `virtual-queues`.
    integer : bool
        Whether batches are whole. The default is the paper's problem, where they are not.
    constraints, costs, min_participation, time_budget
        As in `plan`.
    **options
        `time_limit`, in seconds for all rounds of one method; and `parameters`,
        `memory_limit`, `seed`, `solver` and `on_start`, as in `compare`.

    Returns
    -------
    Comparison
        As from `compare`. Each result holds sums over the rounds, and no schedule. Its
        `stats` have the `jain_index`, as in `plan`.

    Examples
    --------
    >>> import wflopt
    >>> fleet = wflopt.Fleet(rate=[20, 10], upload_time=[1, 5])
    >>> constants = wflopt.Constants(0.5, 2, 1, 0.5, sigma=20, rounds=3)
    >>> round(wflopt.compare_plans(fleet, constants, methods=["closed-form"]).gap("closed-form"), 2)
    0.53
    """
    rules = Rules(constraints, costs, min_participation=min_participation)
    whole = make_run(fleet, constants, problem, integer, rules, time_budget)
    on_start = options.pop("on_start", lambda name: None)
    parameters = options.pop("parameters", None)
    limits = Options(**options)
    check_limits(limits.time_limit, limits.memory_limit, limits.seed)

    def run(method: Method) -> Result:
        on_start(method.name)
        if reason := why_unfit(method, whole):
            return Result(whole.rounds[-1], method.name, Status.SKIPPED, reason=reason)
        prepare(method, whole.rounds[0])
        return once_loaded(method, partial(plan_run, whole, method), Options(**options)).as_result()

    if methods is None:
        methods = tagged(QUICK) + (tagged(ONLINE) if whole.limits else ())
    return replace(compare_with(run, methods, whole.describe(), parameters), sums_rounds=True)
