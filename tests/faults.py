"""Signals sent at an exact point of a run, however fast the machine is.

`python tests/faults.py SIGNAL PATTERN COUNT ARGUMENTS...` is `gpupm ARGUMENTS...` with such a trap.
"""

import itertools
import os
import re
import signal
import sys
import threading


def trap(pattern, count, action):
    """Call `action` as this process is about to open, or rename a file to, a path that matches
    `pattern` for the `count`th time."""
    seen = itertools.count(1)

    def hook(event, arguments):
        place = {"open": 0, "os.rename": 1}.get(event)
        if place is not None and re.search(pattern, f"{event} {arguments[place]}"):  # noqa: SIM102
            if next(seen) == count:
                action()

    sys.addaudithook(hook)


def die_at_first_chunk(marker):
    """For a cluster's workers: the first of them to save a chunk is killed, and no other."""

    def die():
        try:
            os.mkdir(marker)
        except FileExistsError:
            return
        os.kill(os.getpid(), signal.SIGKILL)

    trap("rename .*cache/sums/", 1, die)


def main_with_ctrl_c(arguments):
    """A shell starts its background jobs with SIGINT ignored, and Python leaves it so."""
    from gpupm.commands.cli import main

    signal.signal(signal.SIGINT, signal.default_int_handler)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
    main(arguments)


if __name__ == "__main__":
    name, pattern, count, *arguments = sys.argv[1:]
    main_thread = threading.get_ident()
    trap(pattern, int(count), lambda: signal.pthread_kill(main_thread, signal.Signals[name]))
    main_with_ctrl_c(arguments)
