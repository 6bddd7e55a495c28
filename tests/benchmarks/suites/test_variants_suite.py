"""The suite `variants`: its rules bind, and its report keeps them apart."""

from pathlib import Path

import pytest
from stored_runs import cells

import wflopt
from wflopt.benchmarks.suites import energy
from wflopt.benchmarks.suites.cases import cases_of
from wflopt.benchmarks.suites.suite import read_suite, suite_file


def test_each_rule_binds():
    cases = cases_of(*read_suite("variants"))
    assert len(cases) == 64
    for instance in (case.instance() for case in cases if case.about.size in (20, 200)):
        free = wflopt.solve(instance.without_rules_or_costs(), "fast")
        if instance.costs:
            assert wflopt.check(instance, free.schedule).objective > 1.1 * free.objective
        else:
            with pytest.raises(wflopt.InvalidScheduleError, match="is broken"):
                wflopt.check(instance, free.schedule)


@pytest.mark.slow
def test_a_small_copy_is_reported_by_variant_and_audited(command, monkeypatch, no_figures):
    blocks = suite_file("variants").read_text().split("[[instances]]")[1:5]
    text = "[[instances]]".join(['time_limit = 1\nmethods = ["closed-form"]\n', *blocks])
    text = text.replace("[20, 50, 100, 200]", "[5]").replace("count = 2", "count = 1")
    Path("s.toml").write_text(text)
    made = wflopt.report(wflopt.bench("s.toml", out="out", jobs=1))

    (section,) = made.answers
    assert [table.title for table in section.tables] == ["iid: mean gap by variant"]
    row = cells(made, "iid: mean gap by variant", "closed-form")
    assert list(row)[1:] == ["at most 4 devices", "energy budget", "batteries", "energy cost"]
    assert row["at most 4 devices"] == "- (1/1 broke a rule) *"
    alone = cells(made, "iid: the methods, best first (energy cost)", "closed-form *")
    assert row["energy cost"] == f"{alone['mean gap']} *"
    assert section.sentences[3].startswith("energy cost: closed-form is the only method")

    assert not Path("out/sources").exists()
    audit = wflopt.audit("out", sample=0, time_limit=0.1)
    assert (audit.findings, "user's code" in str(audit)) == ([], False)
    assert (
        command("replay out --method closed-form --instance", Path(made.runs["instance"].iloc[-1]))[
            0
        ]
        == 0
    )

    monkeypatch.setattr(energy, "cost", lambda fleet: [wflopt.Cost("energy", 1)])
    (finding,) = wflopt.audit("out", sample=0, time_limit=0.1).findings
    assert "its costs are not those of the suite" in str(finding)
