"""The fork server. A child finds its request in a shared file, which the server never reads.

So no child inherits a trace of another submission, or of a test.
"""

import gc
import json
import marshal
import os
import random
import resource
import select
import signal
import sys
from contextlib import suppress
from importlib import import_module
from importlib.machinery import PathFinder
from typing import Any, NoReturn

from . import child, kernel, landlock, scratch, seccomp
from .protocol import FAILED, LIMITS, READY, REPORT, STOP, Ending

_TICK_SECONDS = 0.05
# A child that is ready to run but gets no CPU for this many times its limit is our fault.
_PATIENCE = 100
_MOST_OPEN_FILES = 24
# A child cannot cause these, even in itself: an operator did, or a kernel short of memory.
_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGQUIT)


class Server:
    def __init__(self, control: int, request: int, results: int, policy: dict[str, Any]) -> None:
        self._control, self._request, self._results = control, request, results
        self._pid = os.getpid()
        # A child could reopen the pipe that brought the policy, and leave a note for the next.
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        sys.path += policy["import_from"]
        for name in policy["preload"]:
            import_module(name)
        for name in policy["preload_if_built"]:
            with suppress(ImportError):
                import_module(name)
        self._ruleset = landlock.Ruleset(*policy["files"]) if policy["files"] else None
        if not self._ruleset:  # so that code can catch a failed import as an ImportError
            sys.meta_path.remove(PathFinder)
        self._filter = seccomp.Filter(files=self._ruleset is not None)
        with open("/proc/self/statm") as sizes:
            self._own_bytes = int(sizes.read().split()[0]) * resource.getpagesize()
        kernel.drop_privileges()
        _lower(resource.RLIMIT_CORE, 0)
        _lower(resource.RLIMIT_NOFILE, _MOST_OPEN_FILES)
        # What our starter ignored or blocked is inherited, and would disarm the limits.
        for number in (signal.SIGPROF, signal.SIGCHLD, signal.SIGINT):
            signal.signal(number, signal.SIG_DFL)
        signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGCHLD])
        _rehearse()
        random.seed(0)
        os.register_at_fork(after_in_child=lambda: random.seed(0))
        # A package may have started threads, which only Python's own fork puts right.
        self._fork = os.fork if policy["import_from"] else kernel.fork
        gc.freeze()  # or a child's collector would copy every page that it inherits

    def serve(self) -> None:
        os.write(self._control, READY)
        while message := os.read(self._control, LIMITS.size):
            if message == STOP:  # for a child that had ended already
                continue
            limits = LIMITS.unpack(message)
            if (pid := self._fork()) == 0:
                self._be_child(*limits)
            os.write(self._control, REPORT.pack(*self._watch(pid, *limits[:2])))

    def _be_child(
        self, total_seconds: float, call_seconds: float, memory: int, output: int, size: int
    ) -> NoReturn:
        try:
            payload = marshal.loads(os.pread(self._request, size, 0))
            os.close(self._request)
            self._confine(memory + size, output)
        except BaseException as error:
            os.write(self._control, FAILED + repr(error).encode())
            os._exit(1)
        try:
            # From here on, nothing that the child does can pass for a failure of ours.
            os.close(self._control)
            child.play(payload, self._results, total_seconds, call_seconds, output)
        finally:
            os._exit(0)

    def _confine(self, memory: int, output: int) -> None:
        kernel.prctl(kernel.PR_SET_PDEATHSIG, signal.SIGKILL)
        if os.getppid() != self._pid:
            raise ProcessLookupError("the fork server died")
        _lower(resource.RLIMIT_AS, self._own_bytes + memory)
        _lower(resource.RLIMIT_FSIZE, 2 * output)  # with room for the lines that report faults
        if self._ruleset:
            self._ruleset.enforce()
            os.close(self._ruleset.descriptor)
        self._filter.enforce()

    def _watch(self, pid: int, total: float, call: float) -> tuple[int, float]:
        """Wait for the child, and end it if it takes too long or our starter says so.

        RLIMIT_CPU is no help: on a busy machine it kills early, which would pass for our fault.
        """
        ending, ticks, asleep, asleep_before_call, written = None, 0, 0.0, 0.0, 0
        while True:
            signal.sigtimedwait([signal.SIGCHLD], _TICK_SECONDS)
            ended, status, usage = os.wait4(pid, os.WNOHANG)
            if ended:
                seconds = usage.ru_utime + usage.ru_stime + asleep
                return ending or _ending(status, seconds, total), seconds
            ticks += 1
            if written != (written := os.fstat(self._results).st_size):
                asleep_before_call = asleep
            is_asleep, busy = _activity(pid)
            asleep += _TICK_SECONDS * is_asleep
            if asleep - asleep_before_call > call or asleep + busy > total:
                ending = Ending.OUT_OF_TIME
            elif self._is_called():
                ending = Ending.STOPPED
            elif ticks * _TICK_SECONDS > _PATIENCE * max(total, 1):
                ending = Ending.INTERFERED_WITH
            if ending:
                os.kill(pid, signal.SIGKILL)

    def _is_called(self) -> bool:
        """Whether our starter has sent a word, or died."""
        waiting = select.poll()
        waiting.register(self._control, select.POLLIN)
        return bool(waiting.poll(0))


def _rehearse() -> None:
    """The interpreter sets much up on first use, and rewrites hot code. Children inherit that."""
    source = "from typing import *\ndef f(x: List[int], y: Any = 0) -> List[str]: return x"
    with open(os.devnull, "wb") as nowhere:
        for _ in range(20):
            child.play(([source], "f", [b'[[[1,"a",2.5]]]'] * 4), nowhere.fileno(), 60, 60, 1000)
    signal.setitimer(signal.ITIMER_PROF, 0)
    del sys.modules["solution"]


def _ending(status: int, seconds: float, total: float) -> Ending:
    if not os.WIFSIGNALED(status):
        return Ending.EXITED
    number = os.WTERMSIG(status)
    if number == signal.SIGPROF or seconds >= total:
        return Ending.OUT_OF_TIME
    return Ending.INTERFERED_WITH if number in _FROM_OUTSIDE else Ending.CRASHED


def _activity(pid: int) -> tuple[bool, float]:
    """Whether the process is asleep, and its CPU seconds. See proc_pid_stat(5)."""
    with open(f"/proc/{pid}/stat", "rb") as status:
        fields = status.read().rpartition(b")")[2].split()
    return fields[0] == b"S", (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def _lower(limit: int, value: int) -> None:
    resource.setrlimit(limit, (value, value))


def main() -> None:
    (control, request, results), folder = json.loads(sys.argv[1]), os.getcwd()
    try:
        Server(control, request, results, json.loads(sys.stdin.readline())).serve()
    except Exception as error:
        with suppress(OSError):
            os.write(control, FAILED + repr(error).encode())
    finally:
        scratch.empty(folder)
        os.rmdir(folder)
