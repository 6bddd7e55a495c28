"""The line of progress, on a pseudo-terminal."""

import contextlib
import json
import os
import re
import subprocess
import sys

import pytest

from wflopt.core import progress

pty = pytest.importorskip("pty")
ERASE = "\r\x1b[2K"
QUICKLY = """
import sys, time
from wflopt.core import progress

progress._WAIT_SECONDS, progress._REDRAW_SECONDS = {wait}, 0.01

def until_drawn(times=2):
    '''The first may have been worded before the call.'''
    drawn = []
    with progress.stage(lambda: drawn.append(1) or "waiting"):
        while len(drawn) <= times:
            time.sleep(0.01)
"""


def on_a_terminal(script, wait=0, folder=None):
    """Standard output, and what the terminal on standard error has received."""
    screen, device = pty.openpty()
    words = [sys.executable, "-c", QUICKLY.format(wait=wait) + script]
    settings = {key: os.environ[key] for key in os.environ if "COLOR" not in key}
    settings |= {"TERM": "xterm", "COLUMNS": "100"}
    with subprocess.Popen(
        words, stdout=subprocess.PIPE, stderr=device, env=settings, cwd=folder, text=True
    ) as process:
        os.close(device)
        received = b""
        with os.fdopen(screen, "rb", buffering=0) as terminal, contextlib.suppress(OSError):
            while chunk := terminal.read(4096):  # Linux ends it with an error.
                received += chunk
        return process.stdout.read(), received.decode()


def left_behind(received):
    return re.sub(f"[^\n]*{re.escape(ERASE)}", "", received)


def test_the_line_makes_way_for_prints_and_leaves_nothing():
    printed, received = on_a_terminal(r"""
with progress.shown(), progress.stage("[/b] a\x1b[2Jb"):
    for _ in progress.each("ab", "fleets"):
        until_drawn()
        print("[red]\tmine", file=sys.stderr)
    print("question? ", end="", file=sys.stderr, flush=True)
    until_drawn()
    print("answer", file=sys.stderr)
    print("result")
    until_drawn()
""")
    assert r"[/b] a\x1b[2Jb | 1 of 2 fleets, about 0:00:0" in received
    assert printed == "result\n"
    assert left_behind(received) == "[red]\tmine\r\n" * 2 + "question? answer\r\n"


def test_a_short_wait_shows_nothing():
    script = "with progress.shown(), progress.stage('work'): time.sleep(0.05)\nprint('done')"
    assert on_a_terminal(script, wait=600) == ("done\n", "")


@pytest.mark.slow
def test_a_solve_shows_its_time_and_its_best_objective_and_gap(tmp_path):
    (tmp_path / "f.csv").write_text("rate,upload_time\n20,1\n10,5\n")
    (tmp_path / "m.py").write_text(
        "import __main__, wflopt\n"
        "def mine(instance, rng):\n"
        "    yield wflopt.Outcome([0], bound=4)\n"
        "    if len(instance.fleet) == 2:\n"
        "        __main__.until_drawn()\n"
        "        print('thinking')\n"
    )
    command = "solve f.csv --loss-weight 80 --time-weight 1 --method m.py:mine --json"
    script = f"from wflopt.cli import main\nmain({command.split()})"
    printed, received = on_a_terminal(script, folder=tmp_path)
    assert re.search(r"m.py:mine, \d+ s of 60 s, best 5, gap at most 25.00%", received)
    assert json.loads(printed)["objective"] == 5
    assert left_behind(received) == "thinking\r\n"


def test_without_a_terminal_only_logged_work_prints(capsys, monkeypatch):
    monkeypatch.setattr(progress, "_SECONDS_BETWEEN_LOG_LINES", -1)
    with progress.shown(), progress.counting(4, "runs", done=3, logged=True) as advance:
        assert list(progress.each("ab", "fleets")) == ["a", "b"]
        advance()
    assert capsys.readouterr() == ("", "4 of 4 runs, about 0:00:00 left\n")
