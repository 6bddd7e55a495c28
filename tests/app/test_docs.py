"""Every command and code block in the docs and examples runs, and every link leads somewhere."""

import ast
import json
import re
import shlex
import shutil
import subprocess
import sys
from collections import UserString
from pathlib import Path
from typing import NamedTuple

import pytest
import typer
from cases import ROOT

import wflopt
from wflopt.benchmarks.catalogue import SUITES
from wflopt.benchmarks.suites.suite import read_suite
from wflopt.commands.application import app

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]
QUICK_PAGES = ("commands.md", "tutorial.md", "api.md", "files.md", "methods.md")
SMALLER = {
    r"verify$": "--trials 20",
    r"verify theorem4$": "--trials 20 --fleets 1",
    r"worst-case \S+$": "--trials 100",
    r"train\b(?!.*--seeds)": "--seeds 1",
}
"""Flags that make a smaller case of a command that takes from ten seconds to minutes."""


class Block(NamedTuple):
    language: str
    text: str
    file: str | None
    """If the paragraph before it says to save it."""


def blocks(page):
    parts = re.split(r"^```(\w*)\n(.*?)^```$", page.read_text("utf-8"), flags=re.S | re.M)
    found = []
    for before, language, text in zip(parts[::3], parts[1::3], parts[2::3], strict=False):
        paragraph = before.strip().rpartition("\n\n")[2]
        saved = re.search(r"Save .*?as\s`([\w.]+)`", paragraph, re.S)
        found.append(Block(language, text, saved and saved[1]))
    return found


@pytest.fixture
def shell(command, monkeypatch):
    """Runs a line of a page, and returns what it printed."""
    for name, path in SUITES.items():
        if name not in ("smoke", "hard"):
            text = re.sub(r"sizes = \[(\d+)[^]]*\]", r"sizes = [\1]", path.read_text("utf-8"))
            Path(f"small-{name}.toml").write_text(
                f'name = "{name}"\n' + re.sub(r"count = \d+", "count = 1", text)
            )
            monkeypatch.setitem(SUITES, name, Path(f"small-{name}.toml").resolve())
    shutil.copytree(ROOT / "examples", "examples")

    def run(line):
        words = shlex.split(line, comments=True)
        if words[0] == "make":
            assert " ".join(words) in (ROOT / ".ci/run").read_text(), f"CI does not run: {line}"
            return ""
        if "build/flower-venv" in line:  # `make test-flower` makes that, and runs the example.
            assert set(re.findall(r"flwr==\S+", line)) <= set(
                (ROOT / "Makefile").read_text().split()
            )
            return ""
        if words[0] == "python":
            return subprocess.check_output([sys.executable, *words[1:]], text=True)
        assert words[0] == "wflopt", f"no test runs this: {line}"
        target = words.pop() if words[-2] == ">" else None
        words = [word for word in words[1:] if word != ">"]
        for pattern, flags in SMALLER.items():
            if re.match(pattern, " ".join(words)):
                words += flags.split()
        code, out, err = command(*map(UserString, words))  # Which it will not split.
        assert code == 0, f"{line}: {err}"
        if target:
            Path(target).write_text(out)
        return out

    return run


def marked(page):
    marks = () if page.name in QUICK_PAGES else pytest.mark.slow
    return pytest.param(page, id=page.name, marks=marks)


@pytest.mark.parametrize("page", [marked(page) for page in PAGES if blocks(page)])
def test_the_examples_run(page, shell, capsys):
    if "--out fleet.csv" not in page.read_text("utf-8"):
        shell("wflopt generate --family lognormal -n 12 --out fleet.csv")
    for block in blocks(ROOT / "docs/methods.md"):
        block.file and Path(block.file).write_text(block.text)
    printed, names = "", {}
    assert page.read_text("utf-8").count("```") == 2 * len(blocks(page))
    for language, text, file in blocks(page):
        if file:
            Path(file).write_text(text)
        if language == "sh":
            printed = "".join(map(shell, text.replace("\\\n", " ").splitlines()))
        elif language == "python":
            exec(text, names)
            printed = capsys.readouterr().out
        elif language == "text":  # Output, less the lines and columns that the page leaves out.
            assert all(line in printed for line in text.splitlines()), printed
        elif language == "json":
            Path("example.json").write_text(json.dumps(json.loads(text)))
            shell("wflopt solve example.json")
        elif language == "toml" and not file:
            Path("example.toml").write_text(text)
            read_suite(Path("example.toml"))
        elif page.name != "teaching.md":  # test_homework.py runs its loops in a real shell.
            assert file or language == "math", f"no test runs this: {text}"


@pytest.mark.slow
@pytest.mark.parametrize(
    "example",
    [path for path in sorted(ROOT.glob("examples/*.toml")) if path.with_suffix(".py").exists()],
    ids=lambda path: path.stem,
)
def test_the_commands_at_the_top_of_an_example_run(example, shell):
    script = example.with_suffix(".py")
    shutil.copy(script, ".")
    Path(example.name).write_text(re.sub(r"count = \d+", "count = 1", example.read_text("utf-8")))
    lines = re.findall(
        r"wflopt (?:bench|report) [^`\n]*", ast.get_docstring(ast.parse(script.read_text("utf-8")))
    )
    assert "best" in "".join(map(shell, lines))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_and_names_within_the_text_exist(page):
    commands, text = typer.main.get_command(app).commands, page.read_text("utf-8")
    for name, rest in re.findall(r"`wflopt ([a-z][\w-]*)([^`]*)`", text):
        flags = {flag for option in commands[name].params for flag in option.opts}
        assert set(re.findall(r" (--?[a-z][\w-]*)", rest)) <= flags
    assert set(re.findall(r"`wflopt\.([A-Za-z_]+)[(`]", text)) <= set(wflopt.__all__)
    assert set(re.findall(r"`make ([\w-]+)", text)) <= set(
        re.findall(r"^([\w-]+):", (ROOT / "Makefile").read_text(), re.M)
    )


def test_the_reference_lists_every_name_and_command():
    names = (ROOT / "docs/api.md").read_text("utf-8").partition("## The names")[2]
    assert sorted(re.findall(r"`(\w+)`", names)) == wflopt.__all__
    table = (ROOT / "docs/commands.md").read_text("utf-8").partition("\n\nResults")[0]
    assert set(re.findall(r"`([\w-]+)`", table)) == set(typer.main.get_command(app).commands)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings
            ]
