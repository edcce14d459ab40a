"""When a host may be asked: its rate limit, the waits that it requests, and its outages."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from proofground.core.errors import OutageError
from proofground.core.web import is_loopback

_REQUESTS_PER_MINUTE = 200
_LONGEST_WAIT_SECONDS = 120
_OUTAGE_FAILURES = 8
_OUTAGE_SECONDS = 30


class Pacer:
    """If `paced`, requests go one at a time, as Wikimedia's etiquette asks, and evenly spaced."""

    def __init__(self, *, paced: bool) -> None:
        self._queue = threading.Lock() if paced else nullcontext()
        self._interval = 60 / _REQUESTS_PER_MINUTE if paced else 0.0
        self._state = threading.Lock()
        self._next_start = -math.inf
        self._failures = 0
        self._failing_since = 0.0
        self._outage = ""

    @contextmanager
    def turn(self) -> Iterator[None]:
        """Waits until a request may start. In an outage, it raises instead of waiting."""
        with self._queue:
            while (wait := self._claim()) > 0:
                time.sleep(wait)
            yield

    def _claim(self) -> float:
        with self._state:
            now = time.monotonic()
            if now >= self._next_start:
                self._next_start, self._outage = now + self._interval, ""
                return 0.0
            if self._outage:
                raise OutageError(self._outage)
            return self._next_start - now

    def succeeded(self) -> None:
        with self._state:
            self._failures = 0

    def failed(self, problem: str, wait: float) -> None:
        """Holds every thread back for `wait` seconds, and raises if the trouble is lasting."""
        with self._state:
            now = time.monotonic()
            if not self._failures:
                self._failing_since = now
            self._failures += 1
            self._next_start = max(self._next_start, now + wait)
            if wait > _LONGEST_WAIT_SECONDS:
                self._outage = f"{problem} and asks for a wait of {wait:.0f} s; try again then"
            elif (
                self._failures >= _OUTAGE_FAILURES and now - self._failing_since >= _OUTAGE_SECONDS
            ):
                self._outage = (
                    f"{problem}, after {self._failures} failures in a row; "
                    "check the address and the network, or try again later"
                )
            if self._outage:
                raise OutageError(self._outage)


_PACERS: dict[str, Pacer] = {}


def pacer_for(host: str) -> Pacer:
    """The process's one pacer for a host. This machine's own servers need no sparing."""
    if is_loopback(host):
        return Pacer(paced=False)
    return _PACERS.setdefault(host, Pacer(paced=True))
