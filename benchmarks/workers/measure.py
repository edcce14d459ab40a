"""Times one contender. Standard input brings the items, then which of them to do next.

It stays small, as some contenders fork.
"""

import json
import os
import resource
import sys
import time
from importlib import import_module


def descendants(parent: int) -> list[int]:
    children: dict[int, list[int]] = {}
    for pid in map(int, filter(str.isdigit, os.listdir("/proc"))):
        if fields := _stat(pid):
            children.setdefault(int(fields[1]), []).append(pid)
    found = [parent]
    for pid in found:
        found += children.get(pid, [])
    return found[1:]


def seconds_of(pid: int) -> float:
    """The CPU time of a living process and all its descendants, alive or ended."""
    return _seconds([pid]) + _seconds(descendants(pid))


def _seconds(pids: list[int]) -> float:
    total = 0.0
    for pid in pids:
        try:
            total += time.clock_gettime(~pid << 3 | 2)  # what clock_getcpuclockid(3) gives
        except OSError:
            continue
        total += sum(map(int, _stat(pid)[13:15])) / os.sysconf("SC_CLK_TCK")  # ended children
    return total


def _stat(pid: int) -> list[str]:
    try:
        with open(f"/proc/{pid}/stat") as file:
            return file.read().rpartition(")")[2].split()
    except OSError:
        return []


def _own_seconds() -> float:
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages)


def main(module: str, function: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # peers print
    items, shared = json.loads(sys.stdin.readline())
    do = getattr(import_module(module), function)(items, **shared)
    for line in sys.stdin:
        portion = items[slice(*json.loads(line))]
        # In this order, so that looking for descendants, such as a fork server, is not counted.
        before = _seconds(descendants(os.getpid())) + _own_seconds()
        verdicts = [do(item) for item in portion]
        after = _own_seconds() + _seconds(descendants(os.getpid()))
        print(json.dumps([after - before, verdicts]), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
