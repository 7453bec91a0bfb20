"""Histograms and curves as inline SVG."""

import math

import numpy as np

from cvtmesh.arrays import Floats
from cvtmesh.quality.drawing import LEVELS, STROKES, scale_of
from cvtmesh.quality.measures import MEASURES

LEFT, RIGHT, TOP, BOTTOM = 48, 308, 10, 130  # The plotting area, in a picture of 324 by 152.


def histogram(name: str, values: Floats) -> str:
    """Counts on a log scale, so that a single poor triangle in a million still shows."""
    scale = scale_of(name, values)
    counts, edges = scale.counts(values), np.linspace(scale.low, scale.high, LEVELS + 1)
    floor, decades = -0.3, max(1, math.ceil(math.log10(counts.max())))
    width = (RIGHT - LEFT) / LEVELS
    bars = []
    for level in np.flatnonzero(counts):
        top = _y((math.log10(counts[level]) - floor) / (decades - floor))
        bars.append(
            f'<rect x="{LEFT + level * width:.1f}" y="{top:.1f}" width="{width:.1f}"'
            f' height="{BOTTOM - top:.1f}" fill="{scale.colours[level]}" stroke="#52606d"'
            f' stroke-width=".4"><title>{edges[level]:.4g} to {edges[level + 1]:.4g}:'
            f" {counts[level]:,}</title></rect>"
        )
    span = scale.high - scale.low
    units = round(span / (10 if span > 5 else 0.1))  # The scale's ends are whole numbers of these.
    parts = next((parts for parts in (6, 5, 4, 3) if 2 * units % parts == 0), 2)
    labels = [f"{tick:.3g}" for tick in np.linspace(scale.low, scale.high, parts + 1)]
    labels[0] = "≤ " * bool(values.min() < scale.low - 1e-9) + labels[0]
    labels[-1] = "≥ " * bool(values.max() > scale.high + 1e-9) + labels[-1]
    rows = {
        (power - floor) / (decades - floor): f"{10 ** (power % 3)}{('', 'k', 'M', 'G')[power // 3]}"
        for power in range(decades + 1)
    }
    columns = {number / parts: label for number, label in enumerate(labels)}
    return _chart(MEASURES[name].label, "".join(bars), columns, rows)


def curve(title: str, values: Floats, *, log: bool) -> str:
    """One value a round, or nothing if none can be drawn."""
    rounds = np.flatnonzero(np.isfinite(values) & (values > 0))
    if not len(rounds):
        return ""
    heights = np.log10(values[rounds]) if log else values[rounds]
    if log:
        low, high = math.floor(heights.min()), math.floor(heights.max()) + 1
        powers = range(low, high + 1, math.ceil((high - low) / 5))
        rows = {(power - low) / (high - low): f"{10.0**power:g}" for power in powers}
    else:
        low, high = heights.min(), max(heights.max(), heights.min() * 1.001)
        rows = {share: f"{low + share * (high - low):.5g}" for share in (0, 0.5, 1)}
    last = max(len(values) - 1, 1)
    xy = [
        f"{_x(number / last):.1f},{_y((height - low) / (high - low)):.1f}"
        for number, height in zip(rounds, heights, strict=True)
    ]
    line = (
        f'<path d="M{xy[0]} {" ".join(xy)}" fill="none" stroke="{STROKES[0]}" stroke-width="1.8"'
        ' stroke-linecap="round" stroke-linejoin="round"/>'
    )
    ticks = range(0, len(values), math.ceil(len(values) / 6))
    return _chart(title, line, {tick / last: str(tick + 1) for tick in ticks}, rows)


def _chart(title: str, marks: str, columns: dict[float, str], rows: dict[float, str]) -> str:
    axes = [
        f'<path d="M{LEFT} {_y(share):.1f}H{RIGHT}" stroke="#8884"/>'
        f'<text x="{LEFT - 5}" y="{_y(share) + 3.5:.1f}" text-anchor="end">{label}</text>'
        for share, label in rows.items()
    ] + [
        f'<path d="M{_x(share):.1f} {BOTTOM}v4" stroke="#888"/>'
        f'<text x="{_x(share):.1f}" y="{BOTTOM + 16}" text-anchor="middle">{label}</text>'
        for share, label in columns.items()
    ]
    return (
        f"<figure><figcaption>{title[0].upper()}{title[1:]}</figcaption>"
        f'<svg viewBox="0 0 324 152" width="324" role="img" aria-label="{title}" font-size="10.5"'
        f' fill="#7b8794">{"".join(axes)}{marks}'
        f'<path d="M{LEFT} {BOTTOM}H{RIGHT}" stroke="#888"/></svg></figure>'
    )


def _x(share: float) -> float:
    return LEFT + share * (RIGHT - LEFT)


def _y(share: float) -> float:
    return BOTTOM - share * (BOTTOM - TOP)
