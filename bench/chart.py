"""Draws an SVG of how many times sooner spvgen is, from the files that compare.py --save writes.

    chart.py 'First generator=first.json' 'Second generator=second.json' > chart.svg
"""

import json
import math
import statistics
import sys
from html import escape
from pathlib import Path

from compare import PEER, REGISTRY
from timing import show_time

WIDTH, LEFT, DECADE, ROW = 860, 170, 150, 26
# What a whole build waits for. A peer may have no step that stops short of the objects.
WORKS = ("cold, to objects", "one edit, to object", "nothing changed")


def text(x: float, y: float, words: str, more: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}"{more}>{escape(words)}</text>'


def bar(y: int, work: str, peer: list[float], ours: list[float]) -> list[str]:
    ratio = statistics.median(theirs / mine for theirs, mine in zip(peer, ours))
    length = DECADE * max(math.log10(ratio), 0)
    times = f"{show_time(statistics.median(peer))} to {show_time(statistics.median(ours))}"
    return [
        text(LEFT - 10, y, work, ' text-anchor="end"'),
        f'<rect x="{LEFT}" y="{y - 14}" width="{length:.0f}" height="18" fill="#2b6cb0"/>',
        text(LEFT + length + 8, y, f"{ratio:.{1 if ratio < 30 else 0}f}x ({times})"),
    ]


def main() -> None:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    marks: list[str] = []
    y = 0
    for argument in sys.argv[1:]:
        title, _, path = argument.rpartition("=")
        y += ROW + 6
        marks.append(text(12, y, title, ' font-weight="bold"'))
        results = json.loads(Path(path).read_text())["results"]
        for work in [work for work in WORKS if work in results]:
            sides = results[work]
            peer, ours = ([run["seconds"] for run in sides[name]] for name in (PEER, REGISTRY))
            y += ROW
            marks += bar(y, work, peer, ours)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + 60}"')
    print('font-family="sans-serif" font-size="14" fill="#1a202c">')
    print('<rect width="100%" height="100%" fill="white"/>')
    for power in range(4):
        x = LEFT + DECADE * power
        print(f'<path d="M{x} {y + 12}v6" stroke="#718096"/>')
        print(text(x, y + 34, f"{10**power}x", ' text-anchor="middle"'))
    print(f'<path d="M{LEFT} {y + 12}h{3 * DECADE}" stroke="#718096"/>')
    print(text(LEFT + 3 * DECADE + 40, y + 34, "times sooner (log scale)"))
    print(*marks, "</svg>", sep="\n")


if __name__ == "__main__":
    main()
