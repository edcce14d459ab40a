"""Draws docs/performance.svg from the first table of that page: python -m benchmarks.chart"""

import math
from html import escape
from itertools import dropwhile, takewhile
from pathlib import Path

_PAGE = Path(__file__).parents[1] / "docs" / "performance.md"
_WIDTH, _LINE, _TOP = 720, 19, 34
_ONE, _DECADE = 380, 125  # where a ratio of 1 stands, and the width of a factor of ten


def _ratios() -> list[tuple[str, str, str]]:
    """The work, the peer or floor, and its time over ours."""
    lines = dropwhile(lambda line: not line.startswith("|"), _PAGE.read_text("utf-8").splitlines())
    found, work = [], ""
    for line in list(takewhile(bool, lines))[2:]:
        first, name, _, times = (cell.strip() for cell in line.strip("|").split("|"))
        work = first or work
        if not name.startswith("Proofground"):
            found.append((work, name, times.split()[0]))
    return found


def _text(x: float, y: float, text: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {style}>{escape(text)}</text>'


def main() -> None:
    parts, y, last_work = [], _TOP, ""
    for work, name, times in _ratios():
        y += _LINE
        if work != last_work:
            y, last_work = y + _LINE // 2, work
            parts.append(_text(8, y, work, 'font-weight="bold"'))
        length = _DECADE * math.log10(float(times))
        colour = "#2b6cb0" if length > 0 else "#b7791f"
        parts += [
            _text(150, y, name),
            f'<path d="M{_ONE} {y - 4}h{length:.0f}" stroke="{colour}" stroke-width="12"/>',
            _text(_ONE + max(length, 0) + 5, y, f"{times}×"),
        ]
    title = "CPU time as a multiple of Proofground's, on a log scale"
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {y + 14}" '
        f'width="{_WIDTH}" font-family="sans-serif" font-size="12" fill="#1a202c">',
        '<rect width="100%" height="100%" fill="#fff"/>',
        _text(8, 22, title, 'font-size="14"'),
        *parts,
        f'<path d="M{_ONE} {_TOP + 10}V{y + 8}" stroke="#1a202c"/>',
        "</svg>\n",
    ]
    _PAGE.with_suffix(".svg").write_text("\n".join(lines), "utf-8")


if __name__ == "__main__":
    main()
