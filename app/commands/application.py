"""All the commands as one program, and how each error ends it."""

import logging
import os
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from wflopt.commands import (
    checking,
    exports,
    instances,
    runs,
    scheduling,
    sweeps,
    teaching,
    verifying,
    worst_cases,
)
from wflopt.commands.output import reconfigure, say


def _guarded(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def guarded(**flags: Any) -> None:
        from wflopt.core.interrupts import heeds_interrupts
        from wflopt.core.progress import shown

        try:
            with shown():
                heeds_interrupts(command)(**flags)
        except EOFError as error:  # Typer would take it for Ctrl-D, and say only "Aborted!".
            raise OSError(f"a file or stream ends too soon: {error}") from error

    return guarded


app = typer.Typer(
    help="Proven optima and benchmarks for scheduling in wireless federated learning.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    scheduling.solve,
    scheduling.compare,
    checking.check,
    sweeps.bench,
    sweeps.report,
    sweeps.audit,
    sweeps.replay,
    verifying.verify,
    worst_cases.worst_case,
    runs.plan,
    runs.train,
    exports.model,
    exports.export,
    teaching.lessons,
    instances.generate,
    instances.methods,
):
    app.command()(_guarded(command))


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"wflopt {version('wflopt')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


class _Saying(logging.Handler):
    """A warning may quote a user's names, so it goes out as every other message does."""

    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage()
        if message not in self.said:  # A folder of like files would repeat it for each.
            self.said.add(message)
            say(message)


def run(arguments: list[str] | None) -> None:
    for stream in (sys.stdout, sys.stderr):
        reconfigure(stream, errors="backslashreplace")
    logging.getLogger("wflopt").handlers = [_Saying()]
    logging.getLogger("wflopt").propagate = False
    try:
        app(arguments, prog_name="wflopt")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        from wflopt.core.errors import ContradictionError, InputError

        if not isinstance(error, InputError | ContradictionError | OSError):
            raise
        say(f"error: {error}")
        sys.exit(1 if isinstance(error, ContradictionError) else 2)
