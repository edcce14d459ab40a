"""Times one contender on the items that come on standard input. It stays small, as some fork."""

import json
import os
import resource
import sys
from importlib import import_module


def cpu_seconds() -> float:
    """Of this process, its ended descendants, and those still alive, such as a fork server."""
    usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return sum(usage.ru_utime + usage.ru_stime for usage in usages) + _alive_seconds(os.getpid())


def _alive_seconds(parent: int) -> float:
    total = 0.0
    for pid in filter(str.isdigit, os.listdir("/proc")):
        try:
            with open(f"/proc/{pid}/stat") as file:
                fields = file.read().rpartition(")")[2].split()
        except OSError:
            continue
        if int(fields[1]) == parent:
            ticks = sum(map(int, fields[11:15]))
            total += ticks / os.sysconf("SC_CLK_TCK") + _alive_seconds(int(pid))
    return total


def main(module: str, function: str) -> None:
    items = json.load(sys.stdin)
    do = getattr(import_module(module), function)(items)
    before = cpu_seconds()
    verdicts = [do(item) for item in items]
    print(json.dumps([cpu_seconds() - before, verdicts]))


if __name__ == "__main__":
    main(*sys.argv[1:])
