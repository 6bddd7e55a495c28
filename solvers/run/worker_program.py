"""The program inside a worker process. Requests come pickled on its input, replies on its output.

A request is a task, or a function to call. Each reply carries the number of its request.
"""

import faulthandler
import os
import pickle
import queue
import signal
import sys
import threading
from functools import partial
from typing import IO, Any, NoReturn

from wflopt.core import InputError
from wflopt.solvers.plugins.file_watch import watch
from wflopt.solvers.run.task import LOADING_SECONDS, Task, exit_after

LOG_VARIABLE = "WFLOPT_FILE_LOG"
"""The environment variable that tells a worker where to note the files that it uses."""
_IDLE_SECONDS = 600.0


def forward(stream: IO[bytes], messages: "queue.SimpleQueue[Any]") -> None:
    """Pass on what arrives, and then None when the other side closes the pipe or dies."""
    with stream:
        try:
            while True:
                messages.put(pickle.load(stream))
        except (EOFError, OSError, pickle.UnpicklingError):
            messages.put(None)


def _exit_with_children() -> NoReturn:
    if sys.platform != "win32":
        os.killpg(0, signal.SIGKILL)  # A worker leads a process group of its own.
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # Keep the pipes to ourselves: what a method prints goes to standard error.
    inbox, outbox = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()

    def listen() -> None:
        forward(inbox, requests)
        _exit_with_children()  # The parent is gone, so stop whatever the method is doing.

    def reply_to(number: int, message: Any) -> None:
        outbox.write(pickle.dumps((number, message)))
        outbox.flush()

    threading.Thread(target=listen, daemon=True).start()
    sys.dont_write_bytecode = True  # Cached bytecode can miss an edit within the same second.
    if log_path := os.environ.pop(LOG_VARIABLE, None):
        watch(log_path)
    while True:
        try:
            number, request = requests.get(timeout=_IDLE_SECONDS)
        except (queue.Empty, TypeError):  # Nothing came, or the None that ends the stream.
            _exit_with_children()
        reply = partial(reply_to, number)
        exit_after(LOADING_SECONDS)
        try:
            if isinstance(request, Task):
                request.perform(reply)
            else:
                reply(request())
        except InputError as error:
            reply(InputError(str(error)))
        except Exception as error:
            reply(InputError(f"{type(error).__name__}: {error}"))
        faulthandler.cancel_dump_traceback_later()
