"""What an audit found."""

from dataclasses import dataclass

from proofground.stats.means import Interval


@dataclass(frozen=True)
class PolicyResult:
    name: str
    reward: float | None
    reward_interval: Interval | None
    success_rate: float | None
    success_interval: Interval | None


@dataclass(frozen=True)
class Check:
    name: str
    passed: bool | None
    """None if it could not be made."""
    detail: str


@dataclass(frozen=True)
class Audit:
    """True if no check failed, so that a test can `assert audit(env)`."""

    environment: str
    tasks: int
    policies: list[PolicyResult]
    checks: list[Check]
    slack: list[str]
    """What the reward is known to pay for, beyond a right answer."""

    @property
    def passed(self) -> bool:
        return all(check.passed is not False for check in self.checks)

    def __bool__(self) -> bool:
        return self.passed

    def __repr__(self) -> str:
        failed = [f"{check.name}: {check.detail}" for check in self.checks if check.passed is False]
        return f"<Audit of {self.environment}: {'; '.join(failed) or 'passed'}>"


def verdict(name: str, faults: list[str], otherwise: str) -> Check:
    more = f" (and {len(faults) - 1:,} more)" if len(faults) > 1 else ""
    return Check(
        name, not faults, " ".join(faults[0].split())[:300] + more if faults else otherwise
    )
