"""Methods that do ordinary, awkward things. Most answer with the last device alone."""

import ctypes
import itertools
import multiprocessing
import os
import subprocess
import sys
import time
import warnings
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from threading import Thread

import numpy as np

import wflopt
from wflopt.core.pauses import paused

CALLS = itertools.count()


def last(instance, rng=None):
    return [len(instance.fleet) - 1]


def forks_and_exits(instance, rng):
    if os.fork() == 0:
        sys.exit(0)
    os.wait()
    return last(instance)


def forks_and_returns(instance, rng):
    if os.fork() == 0:
        return [0]
    os.wait()
    return last(instance)


def writes_to_the_fleet(instance, rng):
    np.multiply.at(instance.fleet.rate, np.arange(len(instance.fleet)), 100.0)
    return last(instance)


def changes_settings(instance, rng):
    os.chdir("..")
    np.seterr(all="raise")
    warnings.simplefilter("error")
    return last(instance)


def runs_a_program(instance, rng):
    subprocess.run([sys.executable, "-c", "print('solver log')"])
    ctypes.CDLL(None).puts(b"library log")
    return last(instance)


def uses_a_pool(instance, rng):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(last, instance).result()


def has_a_hungry_child(instance, rng):
    subprocess.run([sys.executable, "-c", "import time; held = b'x' * 500_000_000; time.sleep(1)"])
    return last(instance)


def takes_its_time(instance, rng, time_limit):
    time.sleep(min(time_limit, 0.01))
    return [int(time_limit == 0.1)]


def waits_for_the_compiler(instance, rng):
    with paused():
        time.sleep(5)
    return last(instance)


def polishes_by_its_own_clock(instance, rng, time_limit):
    started = time.perf_counter()
    order = wflopt.solve(instance).schedule.order
    return order if time.perf_counter() - started < time_limit / 8 else []


def solves_in_a_thread(instance, rng):
    with ThreadPoolExecutor() as threads:
        return threads.submit(wflopt.solve, instance).result().schedule.order


def stops_waiting_for_a_thread(instance, rng, time_limit):
    found = [[]]
    thread = Thread(target=lambda: found.append(wflopt.solve(instance).schedule.order))
    thread.start()
    thread.join(time_limit / 8)
    return found[-1]


def remembers_its_calls(instance, rng, history, time_limit):
    """In a plan, it first needs our search in the last round."""
    for kept in (history.memory, history.tally(ignore)):
        kept["calls"] = kept.get("calls", 0) + 1
        assert kept["calls"] == len(history) + 1
    if history.rounds_left > 1:
        return [0]
    return polishes_by_its_own_clock(instance, rng, time_limit)


def ignore(tally, result):
    pass


def counts_its_calls(instance, rng):
    wflopt.solve(instance)
    return [next(CALLS)]


def solves_for_ever(instance, rng):
    while True:
        wflopt.solve(instance, "closed-form")


def hangs_after_compiling(instance, rng):
    with paused():
        pass
    time.sleep(60)
    return last(instance)
