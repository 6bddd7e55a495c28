import json
from pathlib import Path

import numpy as np
import pytest

from wflopt import Constraint, InputError, RunConstraint, generate, solve, train

FLEET = generate("lognormal", 6).fleet
CLASSES = np.arange(240) % 3
FEATURES = np.random.default_rng(0).normal(2 * np.eye(3)[CLASSES])
LABELS = np.array(["oak", "ash", "elm"])[CLASSES]


def trained(split="label", fleet=FLEET, **given):
    return train(fleet, split, **{"data": (FEATURES, LABELS), "rounds": 4, "seeds": 1} | given)


def counts_of(fleet):
    return np.array([fleet.extra[f"class {k}"] for k in range(3)])


def first_two(instance, rng):
    return [0, 1]


def test_a_selector_trains_on_a_file_with_text_labels(command):
    rows = (f"{x},{y},{z},{label}\n" for (x, y, z), label in zip(FEATURES, LABELS, strict=True))
    Path("trees.csv").write_text("x,y,z,label\n" + "".join(rows))
    Path("mine.py").write_text("def five(instance, rng):\n    return rng.permutation(20)[:5]\n")
    flags = "--data trees.csv --concentration 2 --methods mine.py:five --rounds 9 --seeds 1 --json"
    (row,) = json.loads(command("train", flags)[1])
    assert (row["split"], row["problem"]) == ("dirichlet", "noniid-select")
    assert row["accuracy"] > 0.75


def test_units_and_constant_features_change_nothing():
    rescaled = np.column_stack([FEATURES * [1e-200, 1e200, 3] + [0, 0, 1e3], np.full(240, 0.1)])
    one, other = (trained(data=(x, LABELS), methods=["exact"]) for x in (FEATURES, rescaled))
    assert other.curves[0].excess_loss == pytest.approx(one.curves[0].excess_loss)
    assert "labels 'ash', 'elm'" in str(one)


@pytest.mark.parametrize(("concentration", "least", "most"), [(1e-9, 0.99, 1), (1e9, 0.3, 0.45)])
def test_the_concentration_sets_how_few_classes_a_device_holds(concentration, least, most):
    federation = trained("dirichlet", concentration=concentration, methods=["random"]).federation
    counts = counts_of(federation.fleet)
    assert sorted(np.concatenate(federation.shards)) == list(range(180))
    assert counts.sum(axis=0).tolist() == federation.fleet.weight.tolist()
    assert least <= np.median(counts.max(axis=0) / counts.sum(axis=0)) <= most


def test_methods_constraints_and_costs_see_the_classes_in_every_round():
    seen = []

    def rules(fleet):
        seen.append(dict(zip(fleet.name, counts_of(fleet).T.tolist(), strict=True)))
        return []

    def method(instance, rng):
        return [*rules(instance.fleet), 0]

    fleets = [FLEET, FLEET.take([3, 1])]
    trained(fleet=fleets, rounds=2, methods=[method], constraints=rules, costs=rules)
    assert seen.count(seen[0]) == seen.count({name: seen[0][name] for name in "42"}) == 3


@pytest.mark.slow
def test_a_cover_keeps_every_class_in_every_round(caplog):
    shares = []

    def checked(instance, rng):
        order, counts = solve(instance).schedule.order, counts_of(instance.fleet)
        own = counts[:, order].sum(axis=1)
        shares.append(own / own.sum() / (counts.sum(axis=1) / counts.sum()))
        return order

    rows = trained(cover=0.7, methods=["exact", checked, first_two]).summary()
    assert [row["method"].rpartition(":")[2] for row in rows] == ["exact", "exact-cover", "checked"]
    assert np.min(shares) >= 0.7
    assert "first_two is left out" in caplog.text
    assert "cover of class" in caplog.text


@pytest.mark.slow
def test_the_default_methods_follow_the_split_and_the_rules(caplog):
    usual = {row["method"]: row for row in trained().summary()}
    assert usual["exact-cover"]["cover"] > 0
    assert (usual["exact-select"]["cover"], "virtual-queues" in usual) == (None, False)
    turns = RunConstraint("turns", selected={5: 1}, at_least=1)
    ruled = [
        row["method"] for row in trained("iid", constraints=[turns], add=[first_two]).summary()
    ]
    assert ("virtual-queues" in ruled, "exact-cover" in ruled) == (True, False)
    assert "first_two is left out" in caplog.text


def test_idle_rounds_do_not_evade_a_least_participation():
    def tires(instance, rng, history):
        return None if history else [0]

    with pytest.raises(InputError, match="no plan to train on"):
        trained(methods=[tires], min_participation=0.5)


@pytest.mark.parametrize("split", ["iid", "label"])
@pytest.mark.parametrize("problem", ["iid", "noniid", "noniid-select"])
@pytest.mark.slow
def test_a_problem_holds_for_all_methods(split, problem):
    everyone = [Constraint("everyone", selected=1, at_least=6)]
    methods = ["exact", lambda instance, rng: range(6)]
    rows = trained(split, problem=problem, methods=methods, constraints=everyone).summary()
    assert [(row["problem"], row["accuracy"] > 0.7) for row in rows] == [(problem, True)] * 2


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"cover": 1.5}, "cover is from 0 to 1"),
        ({"concentration": 1}, "for the split dirichlet, not label"),
        ({"split": "dirichlet", "concentration": 0}, "concentration must be greater"),
        ({"problem": "select"}, "problem"),
        ({"seed": -1}, "seed must be at least 0"),
        ({"data": FEATURES}, "a file or a pair"),
        ({"data": (FEATURES[:6], LABELS[:6])}, "4 training samples, too few for 6 devices"),
    ],
)
def test_bad_choices_are_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        trained(**given)
