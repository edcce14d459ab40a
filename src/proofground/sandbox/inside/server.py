"""The fork server. It passes each request to a child by descriptor, and never reads one itself.

So no child inherits a trace of another submission, or of a test.
"""

import gc
import json
import math
import os
import random
import resource
import signal
import socket
import sys
from contextlib import suppress
from importlib import import_module
from typing import Any, NoReturn

from . import child, kernel, landlock, scratch, seccomp
from .protocol import FAILED, LIMITS, READY, REPORT, Ending

_TICK_SECONDS = 0.05
# A child that is ready to run but gets no CPU for this many times its limit is our fault.
_PATIENCE = 100
_MOST_OPEN_FILES = 24


class Server:
    def __init__(self, control: socket.socket, policy: dict[str, Any]) -> None:
        self._control = control
        sys.path += policy["import_from"]
        for name in policy["preload"]:
            import_module(name)
        for name in policy["preload_if_built"]:
            with suppress(ImportError):
                import_module(name)
        self._ruleset = landlock.Ruleset(*policy["files"]) if policy["files"] else None
        self._filter = seccomp.Filter(files=self._ruleset is not None)
        with open("/proc/self/statm") as sizes:
            self._own_bytes = int(sizes.read().split()[0]) * resource.getpagesize()
        kernel.drop_privileges()
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_NOFILE, _MOST_OPEN_FILES)
        # What our starter ignored or blocked is inherited, and would disarm the limits.
        for number in (signal.SIGPROF, signal.SIGXCPU, signal.SIGCHLD):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])
        gc.freeze()  # or a child's collector would copy every page that it inherits

    def serve(self) -> None:
        control = self._control
        control.send(READY)
        while True:
            message, files, _, _ = socket.recv_fds(control, LIMITS.size, 2)
            if not message:
                return
            if not files:  # a call to stop a child that had ended already
                continue
            limits = LIMITS.unpack(message)
            if (pid := os.fork()) == 0:
                self._be_child(files[0], files[1], *limits)
            report = self._watch(pid, files[1], *limits[:2])
            for file in files:
                os.close(file)
            control.send(REPORT.pack(*report))

    def _be_child(self, request: int, results: int, *limits: Any) -> NoReturn:
        total_seconds, call_seconds, memory, output = limits
        try:
            payload = os.pread(request, os.fstat(request).st_size, 0)
            os.close(request)
            self._confine(total_seconds, memory + len(payload), output)
        except BaseException as error:
            self._control.send(FAILED + repr(error).encode())
            os._exit(1)
        try:
            # From here on, nothing that the child does can pass for a failure of ours.
            os.close(self._control.detach())
            child.play(payload, results, total_seconds, call_seconds, output)
        finally:
            os._exit(0)

    def _confine(self, seconds: float, memory: int, output: int) -> None:
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        printed = os.memfd_create("printed")
        os.dup2(printed, 1)
        os.dup2(printed, 2)
        os.close(printed)
        random.seed(0)
        _lower(resource.RLIMIT_AS, self._own_bytes + memory)
        _lower(resource.RLIMIT_FSIZE, 2 * output)  # with room for the lines that report faults
        _lower(resource.RLIMIT_CPU, math.ceil(seconds) + 1)
        if self._ruleset:
            self._ruleset.enforce()
            os.close(self._ruleset.descriptor)
        self._filter.enforce()

    def _watch(self, pid: int, results: int, total: float, call: float) -> tuple[int, float]:
        """Wait for the child, and end it if it sleeps too long or our starter says so."""
        ending, ticks, asleep, asleep_before_call, written = None, 0, 0.0, 0.0, 0
        while True:
            signal.sigtimedwait([signal.SIGCHLD], _TICK_SECONDS)
            ended, status, usage = os.wait4(pid, os.WNOHANG)
            if ended:
                seconds = usage.ru_utime + usage.ru_stime
                return ending or _ending(status, seconds, total), seconds + asleep
            ticks += 1
            if written != (written := os.fstat(results).st_size):
                asleep_before_call = asleep
            asleep += _TICK_SECONDS * _is_asleep(pid)
            if asleep - asleep_before_call > call or asleep > total:
                ending = Ending.OUT_OF_TIME
            elif self._is_called():
                ending = Ending.STOPPED
            elif ticks * _TICK_SECONDS > _PATIENCE * max(total, 1):
                ending = Ending.INTERFERED_WITH
            if ending:
                os.kill(pid, signal.SIGKILL)

    def _is_called(self) -> bool:
        """Whether our starter has sent a word, or died."""
        try:
            self._control.recv(1, socket.MSG_DONTWAIT | socket.MSG_PEEK)
        except BlockingIOError:
            return False
        except OSError:
            pass
        return True


def _ending(status: int, seconds: float, total: float) -> Ending:
    if not os.WIFSIGNALED(status):
        return Ending.EXITED
    number = os.WTERMSIG(status)
    if number == signal.SIGPROF or seconds >= total:
        return Ending.OUT_OF_TIME
    # A child cannot send these, even to itself: an operator did, or a kernel short of memory.
    return Ending.INTERFERED_WITH if number in (signal.SIGKILL, signal.SIGTERM) else Ending.CRASHED


def _is_asleep(pid: int) -> bool:
    with open(f"/proc/{pid}/stat", "rb") as status:
        return status.read().rpartition(b")")[2].split()[0] == b"S"


def _lower(limit: int, value: int) -> None:
    resource.setrlimit(limit, (value, value))


def main() -> None:
    control, folder = socket.socket(fileno=int(sys.argv[1])), os.getcwd()
    try:
        Server(control, json.load(sys.stdin)).serve()
    except Exception as error:
        with suppress(OSError):
            control.send(FAILED + repr(error).encode())
    finally:
        scratch.empty(folder)
        os.rmdir(folder)
