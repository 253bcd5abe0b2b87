"""Draws curves with gnuplot."""

from __future__ import annotations

import subprocess
from pathlib import Path


def draw(curves: dict[str, dict[int, float]], x_title: str, y_title: str, svg: Path) -> None:
    sizes = sorted({size for curve in curves.values() for size in curve})
    lines = [
        "set terminal svg size 640,340 font 'sans-serif,13' background 'white'", "set encoding utf8",
        f"set xlabel '{x_title}'", f"set ylabel '{y_title}'", "set logscale x", "set yrange [0:*]",
        f"set xrange [{sizes[0] / 1.3}:{sizes[-1] * 1.3}]", "set key outside right top", "set grid", "set border 3",
        "set tics nomirror", "set xtics (" + ", ".join(f"'{size:,}' {size}" for size in sizes) + ")",
        "plot " + ", ".join(f"'-' with linespoints linewidth 2 pointtype {5 + 2 * index} title '{name}'"
                            for index, name in enumerate(curves))]
    for curve in curves.values():
        lines += [*(f"{size} {value}" for size, value in curve.items()), "e"]
    svg.write_bytes(subprocess.check_output(["gnuplot"], input="\n".join(lines).encode()))
