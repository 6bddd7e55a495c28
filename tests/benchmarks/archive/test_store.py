"""A run tells by its fields what wflopt 0.1.0 said only in its texts."""

import json

import pytest

from wflopt.benchmarks.archive import store

OLD = {
    **{"format": 3, "instance": "iid/wide/n=4/load=10, integer/seed=2", "method": "m"},
    **{"status": "time_limit", "problem": "iid", "family": "wide", "size": 4, "seed": 2},
    **{"setting": "load=10, integer", "variant": "integer", "repeat": 0, "method_seed": 0},
    **{"version": "", "fleet_digest": ""},
}
FLAGS = ("late", "dropped", "met_memory_limit")


def read(folder, **fields):
    (folder / store.LOG).write_text(json.dumps(OLD | fields) + "\n")
    (run,), _ = store.read_log(folder)
    return run


@pytest.mark.parametrize(
    ("reason", "flags"),
    [
        ("answered after the time limit", ["late"]),
        ("dropped after a timeout on fewer devices", ["dropped"]),
        ("stopped at the memory limit", ["met_memory_limit"]),
        ("killed for using more than 700 MB of memory", ["met_memory_limit"]),
        ("killed after 2.1 s", []),
        (None, []),
    ],
)
def test_an_old_runs_reason_gives_its_flags_and_a_new_ones_does_not(tmp_path, reason, flags):
    old, new = read(tmp_path, reason=reason), read(tmp_path, reason=reason, dropped=False)
    assert [flag for flag in FLAGS if getattr(old, flag)] == flags
    assert not any(getattr(new, flag) for flag in FLAGS)


def test_an_old_run_gets_its_goal_and_whether_it_was_drawn(tmp_path):
    run = read(tmp_path)
    assert (run.goal_setting, run.drawn) == ("load=10", True)
    assert not read(tmp_path, instance="hard.json").drawn
    assert not read(tmp_path, goal_setting="load=10", drawn=False).drawn
