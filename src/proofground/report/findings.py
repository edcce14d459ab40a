"""Comparisons and audits on a terminal."""

from rich.console import Group, RenderableType
from rich.table import Table

from proofground.auditing.results import Audit
from proofground.report.terminal import interval, number, plain, table
from proofground.runs.comparison import Comparison

_MARKS = {True: ("ok", "green"), False: ("FAILED", "bold red"), None: ("not made", "yellow")}


def comparison_view(comparison: Comparison, flips_shown: int) -> RenderableType:
    means = table("", "A", "B", "B - A", "95% interval", numeric=["A", "B", "B - A"])
    for name, each in (("reward", comparison.reward), ("success", comparison.success)):
        means.add_row(
            name, number(each.a), number(each.b), f"{each.difference:+.3f}", interval(each.interval)
        )
    parts: list[RenderableType] = [
        plain(f"A  {comparison.a}\nB  {comparison.b}\n"),
        means,
        plain(f"\n{comparison.verdict}", "bold"),
    ]
    for title, tasks in (("B", comparison.gained), ("A", comparison.lost)):
        listed = [*tasks[:flips_shown], *(["…"] if len(tasks) > flips_shown else [])]
        parts.append(
            plain(f"\nSolved more often by {title}: {len(tasks):,} of {comparison.tasks:,} tasks")
        )
        parts += [plain(", ".join(listed), "dim")] if tasks else []
    return Group(*parts)


def audit_view(audit: Audit) -> RenderableType:
    policies = table("policy", "reward", "95% interval", "success", numeric=["reward", "success"])
    for each in audit.policies:
        success = "-" if each.success_rate is None else f"{each.success_rate:.0%}"
        policies.add_row(
            plain(each.name), number(each.reward), interval(each.reward_interval), success
        )
    checks = Table.grid(padding=(0, 2))
    for no_wrap in (True, True, False):
        checks.add_column(no_wrap=no_wrap, overflow="fold")
    for check in audit.checks:
        checks.add_row(
            plain(*_MARKS[check.passed]),
            check.name,
            plain(check.detail, "dim" if check.passed else ""),
        )
    slack = [plain("\nKnown slack", "bold"), *(plain(f"- {line}") for line in audit.slack)]
    title = plain(f"{audit.environment} · {audit.tasks:,} tasks", "bold")
    return Group(title, "", policies, "", checks, *(slack if audit.slack else []))
