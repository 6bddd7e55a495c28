"""All T rounds of problems (3) and (5), from the paper's constants."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from wflopt.core import (
    Constants,
    Constraint,
    Cost,
    Fleet,
    InputError,
    Instance,
    Result,
    Status,
    Weights,
)
from wflopt.core.goals import require_positive
from wflopt.planning.plan import Plan
from wflopt.planning.rounds import solve_rounds
from wflopt.planning.totals import jain_index, participation, whole_run
from wflopt.solvers.base.method import Method
from wflopt.solvers.base.options import DEFAULT_TIME_LIMIT, OUT_OF_TIME, Options, check_limits
from wflopt.solvers.methods.registry import QUICK, MethodLike, find_method, tagged
from wflopt.solvers.plugins.rules import PartsLike, Rules
from wflopt.solvers.run.comparison import Comparison, compare_with
from wflopt.solvers.run.solving import checked_result, prepare

MAX_ROUNDS = 100_000
_ROUND_SECONDS = 5e-5
"""About what it takes to set up a round and add it to the totals, with no solving."""
RUN_METHODS = tagged(QUICK)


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
        Rules for each round, or a function of a fleet that returns them, or `file.py:function`.
    costs : list of Cost, callable or str
        Further terms of each round's objective, in the same forms.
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
        those shares are all equal.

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
    empty = Plan(constants, row.name, Status.NO_SCHEDULE, [], time_budget, initial_distance)
    if constants.rounds <= MAX_ROUNDS and not options.can_afford(constants.rounds * _ROUND_SECONDS):
        too_short = f"the time limit is too short even to list {constants.rounds:,} rounds"
        return replace(empty, status=Status.TIME_LIMIT, reason=too_short)
    instances = round_instances(fleet, constants, problem, integer, Rules(constraints, costs))
    if reason := _why_unfit(row, instances):
        raise InputError(f"{row.name} does not fit this fleet: {reason}")
    with options.clock.paused():
        prepare(row, instances[0])
    if time_budget is not None:
        made = _within_budget(empty, instances, row, options)
    else:
        rounds = solve_rounds(instances, row, options)
        whole = whole_run(rounds)
        made = replace(empty, rounds=rounds, status=whole.status, reason=whole.reason)
        made = replace(made, objective=whole.objective, lower_bound=whole.lower_bound)
    return replace(made, seconds=options.elapsed)


def compare_plans(
    fleet: Fleet | Sequence[Fleet],
    constants: Constants,
    problem: str = "iid",
    methods: Sequence[MethodLike] = RUN_METHODS,
    *,
    integer: bool = False,
    constraints: PartsLike[Constraint] = (),
    costs: PartsLike[Cost] = (),
    **options: Any,
) -> Comparison:
    """Measure several methods' gaps in the objective summed over all rounds of a run.

    Parameters
    ----------
    fleet, constants, problem
        As in `plan`.
    methods : list of str or callable
        As in `compare`. The default leaves out the models and `enumerate`.
    integer : bool
        Whether batches are whole. The default is the paper's problem, where they are not.
    constraints, costs : list, callable or str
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
    instances = round_instances(fleet, constants, problem, integer, Rules(constraints, costs))
    on_start = options.pop("on_start", lambda name: None)
    parameters = options.pop("parameters", None)
    limits = Options(**options)
    check_limits(limits.time_limit, limits.memory_limit, limits.seed)

    def run(method: Method) -> Result:
        on_start(method.name)
        if reason := _why_unfit(method, instances):
            return Result(instances[-1], method.name, Status.SKIPPED, reason=reason)
        prepare(method, instances[0])
        own = Options(**options)
        rounds = solve_rounds(instances, method, own)
        whole = replace(whole_run(rounds), solve_seconds=own.elapsed)
        if whole.objective is None:
            return whole
        return replace(whole, stats={"jain_index": jain_index(participation(rounds))})

    title = f"{problem}, summed over {constants.rounds:,} rounds"
    return replace(compare_with(run, methods, title, parameters), sums_rounds=True)


def round_instances(
    fleet: Fleet | Sequence[Fleet],
    constants: Constants,
    problem: str,
    integer: bool,
    rules: Rules,
) -> list[Instance]:
    if constants.rounds > MAX_ROUNDS:
        raise InputError(f"rounds is {constants.rounds:,}, and a plan's limit is {MAX_ROUNDS:,}")
    require_a_fleet_for_each_round(fleet, constants.rounds)
    fleets = [fleet] * constants.rounds if isinstance(fleet, Fleet) else fleet
    made = {one: rules.made_for(one) for one in dict.fromkeys(fleets)}
    return [
        Instance(one, problem, constants.weights(number), integer, **made[one])
        for number, one in enumerate(fleets, start=1)
    ]


def require_a_fleet_for_each_round(fleet: Fleet | Sequence[Fleet], rounds: int) -> None:
    if not isinstance(fleet, Fleet) and len(fleet) != rounds:
        raise InputError(f"there are devices for {len(fleet)} rounds, but rounds is {rounds}")


def _why_unfit(method: Method, instances: list[Instance]) -> str | None:
    one_for_each_fleet = {instance.fleet: instance for instance in instances}.values()
    return next(filter(None, map(method.why_unfit, one_for_each_fleet)), None)


def _within_budget(
    empty: Plan, instances: list[Instance], method: Method, options: Options
) -> Plan:
    from wflopt.planning.budget import BudgetSearch

    budget = require_positive("time_budget", empty.time_budget or 0)
    # The loss terms carry a factor xi, which neither the loss bound nor a cost does. Without
    # costs it changes no schedule, and is only divided out of the totals.
    xi, has_costs = empty.constants.xi, any(one.costs for one in instances)
    searched = [_reweighted(one, 1 / xi) for one in instances] if has_costs else instances
    search = BudgetSearch(searched, method, budget, options)
    least = math.fsum(copies * one.least_upload_time for one, copies in Counter(instances).items())
    if least >= budget:
        return replace(empty, reason=f"the uploads alone take at least {least:.10g} s")
    search.run()
    if search.best is None:
        if search.stopped:
            return replace(empty, status=Status.TIME_LIMIT, reason=OUT_OF_TIME)
        if search.failed is not None:
            return replace(empty, status=search.failed.status, reason=search.failed.reason)
        return replace(empty, reason="no schedules were found that fit into the budget")

    status, reason = Status.FEASIBLE, "not proved optimal"
    if search.proved:
        status, reason = Status.OPTIMAL, ""
    elif search.stopped:
        status, reason = Status.TIME_LIMIT, OUT_OF_TIME
    results, unit = search.best.results, xi
    if has_costs:
        results, unit = [_with_xi_again(result, xi) for result in results], 1
    value = search.best.value
    return replace(
        empty,
        rounds=search.rounds.for_all_rounds(results),
        status=status,
        reason=reason or None,
        objective=value / unit,
        lower_bound=min(search.bound, value) / unit if math.isfinite(search.bound) else None,
    )


def _reweighted(instance: Instance, factor: float) -> Instance:
    weights = instance.loss_weight, instance.time_weight, instance.drift_weight
    return replace(instance, goal=Weights(*(factor * weight for weight in weights)))


def _with_xi_again(result: Result, xi: float) -> Result:
    assert result.schedule is not None
    checked = checked_result(_reweighted(result.instance, xi), result.method, result.schedule)
    return replace(checked, outside_claim=result.outside_claim)
