"""Times one contender on the items that come on standard input. It stays small, as some fork."""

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
    items, shared = json.load(sys.stdin)
    do = getattr(import_module(module), function)(items, **shared)
    # In this order, so that looking for descendants, such as a fork server, is not counted.
    before = _seconds(descendants(os.getpid())) + _own_seconds()
    verdicts = [do(item) for item in items]
    after = _own_seconds() + _seconds(descendants(os.getpid()))
    print(f"\n{json.dumps([after - before, verdicts])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
