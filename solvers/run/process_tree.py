"""A process and all that it has started: how much memory they use, and ending them."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import psutil


def uses_more_than(pid: int, megabytes: float) -> bool:
    """Resident sizes are quick to read, but count again each page that a fork shares."""
    family, limit = _family(pid), megabytes * 1e6
    if sum(map(_resident_bytes, family)) <= limit:
        return False
    return _resident_bytes(family[0]) + sum(map(_unshared_bytes, family[1:])) > limit


def kill(process: "subprocess.Popen[bytes]") -> None:
    """It must lead a session of its own."""
    for member in _family(process.pid) if process.poll() is None else []:
        with suppress(psutil.Error):
            member.kill()
    if sys.platform != "win32":
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL)  # Children whose parent has ended.
    process.wait()


def _family(pid: int) -> list[psutil.Process]:
    family = []
    with suppress(psutil.Error):
        family.append(psutil.Process(pid))
        family += _descendants(family[0])
    return family


def _descendants(parent: psutil.Process) -> list[psutil.Process]:
    try:
        return list(parent.children(recursive=True))
    except psutil.AccessDenied:  # Of one of them. The slower `process_iter` passes over such.
        parents = {process: process.info["ppid"] for process in psutil.process_iter(["ppid"])}
    family = [parent]
    for member in family:
        family += [process for process, pid in parents.items() if pid == member.pid]
    return family[1:]


def _resident_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.Error:  # It has just ended, or the system will not say.
        return 0


def _unshared_bytes(process: psutil.Process) -> int:
    try:
        return int(process.memory_full_info().uss)
    except psutil.Error:  # macOS tells this only to root.
        return _resident_bytes(process)
