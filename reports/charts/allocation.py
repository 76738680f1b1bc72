"""Where the money was: in which assets, and with which experts."""

import colorsys
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_hex, to_rgb

from ...backtest import NOISE, Result, Results
from ...common import count
from ...data import Market
from ...strategies.maths import Matrix, Vector
from ..destination import ReportError
from ..formatting import percent_text, without_folders
from ..labels import date_of, name_of
from ..page import LABEL_HEIGHT, NAMES
from ..style import BODY, INK, MUTED, SMALL, Pen
from ..text import LITERAL, POINT, shorten, width
from .axes import canvas, entitle, entitle_one, one, size_of, time_axis, value_axis
from .lines import spread

_LIGHTNESS = 0.38, 0.7, 0.26, 0.8, 0.45, 0.64, 0.2, 0.75
"""Dark and light by turns, so that neighbours differ without colour."""
_BEFORE_MEANS = 0.85
_OTHER = "#e6e6e6"
_SPANS, _SAMPLES, _MOST_STEPS, _MOST_MARKS = 160, 260, 2400, 30
_JUMP = 0.1
"""A change of this share of the portfolio is drawn at its own close."""


def plot_holdings(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """Executed weights over time: the five largest on average, and the others together."""
    pen, ax, market = one(result, among), canvas(ax), result.market
    x = time_axis(ax, market.closes)
    weights = _while_solvent(result)
    note = _stack(ax, x, weights, market.assets, 5, pen)
    if result.final_log_wealth == -np.inf:
        note += f" Ruined ({date_of(market, len(weights) - 1)})."
    entitle_one(ax, result, among, _BEFORE_MEANS, note + _mark_lives(ax, x, market))
    return ax


def plot_experts(result: Result, ax: Axes | None = None, among: Results | None = None) -> Axes:
    """A mixture's weight on each expert over time. Beyond the seven largest they are shown together."""
    pen, shares = one(result, among), result.expert_weights
    if shares is None:
        raise ReportError(f"{result.name} is no mixture, so it has no experts to draw.")
    ax = canvas(ax)
    names = [without_folders(name) for name in shares.columns]
    note = _stack(ax, time_axis(ax, result.market.closes), shares.to_numpy(), names, len(_LIGHTNESS) - 1, pen)
    entitle(
        ax,
        f"{name_of(result, 2.4, among or ())}: the weight on each of {count(len(names), 'expert')}",
        _BEFORE_MEANS,
        [note],
    )
    return ax


def typical_largest(result: Result) -> float:
    """The median over the rounds of the largest weight."""
    return float(np.median(np.abs(_while_solvent(result)).max(axis=1)))


def _while_solvent(result: Result) -> Matrix:
    solvent = np.count_nonzero(result.log_wealth.to_numpy() > -np.inf) + 1
    return result.weights.to_numpy()[result.account.lived][:solvent]


def _stack(ax: Axes, x: Vector, weights: Matrix, names: Sequence[str], most: int, pen: Pen) -> str:
    """Draw the largest columns as named bands, with shorts below 0. Returns a note on how to read them."""
    sizes, means = np.abs(weights).mean(axis=0), weights.mean(axis=0)
    order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes > NOISE)]
    most += len(order) == most + 1  # A single other is better named.
    shown = order[:most]
    hue, _, saturation = colorsys.rgb_to_hls(*to_rgb(pen.colour))
    colours = [to_hex(colorsys.hls_to_rgb(hue, light, min(saturation, 0.6))) for light in _LIGHTNESS]
    labels, colours, shares = [names[int(i)] for i in shown], colours[: len(shown)], list(means[shown])
    if len(order) > most:
        labels.append(count(len(order) - most, "other"))
        colours.append(_OTHER)
        shares.append(means[order[most:]].sum())
    edges, note = _spans(np.column_stack([weights[:, shown], weights.sum(axis=1)]))
    held = weights[(edges[:-1] + edges[1:] - 1) // 2]
    longs, shorts = (
        np.column_stack([np.zeros(len(side)), side[:, shown].cumsum(axis=1), side.sum(axis=1)]).T
        for side in (held.clip(0), held.clip(None, 0))
    )
    # Among hundreds of assets the largest may hold a hundredth together, and would vanish on a full scale.
    named = float(max(longs[-2].max(), -shorts[-2].min()))
    reach = 1.3 * named if 0 < named < 0.2 and len(order) > most else np.inf
    floor, ceiling = max(shorts.min(), -reach), min(max(longs.max(), 1), reach)
    value_axis(ax, floor, ceiling, percent=True)
    ax.grid(False)
    middles = []
    for k, (label, colour) in enumerate(zip(labels, colours, strict=True)):
        sides = [band.clip(floor, ceiling) for band in (longs[k : k + 2], shorts[k : k + 2][::-1])]
        for band in (band for band in sides if (band[1] > band[0]).any()):
            moves = np.r_[True, (np.diff(band) != 0).any(axis=0)]
            steps = np.repeat(x[edges[np.r_[moves, True]]], 2)[1:-1], *np.repeat(band[:, moves], 2, axis=1)
            ax.fill_between(*steps, facecolor=colour, linewidth=0, label=label)
        low, high = (sides[int(shares[k] < 0)] - floor) / (ceiling - floor)
        _name_in_place(ax, x[edges], low, high, shorten(label, labels, 2.2, SMALL), colour)
        middles.append((low[-1] + high[-1]) / 2)
    _name_beside(ax, np.array(middles), labels, shares, colours)
    if floor < 0:
        ax.axhline(0, color=INK, linewidth=0.6)
        note += " Shorts are below 0."
    return note + " Blank is cash." * bool(longs[-1].min() < 0.99) + " The scale is cut short." * (reach < 1)


def _spans(columns: Matrix) -> tuple[np.ndarray, str]:
    """The closes between spans, and a note. A span shows its middle round: a mean was never held."""
    rounds = len(columns)
    jumps = 1 + np.flatnonzero(np.abs(np.diff(columns, axis=0)).max(axis=1) > _JUMP)
    restless = len(jumps) * columns.shape[1] > _MOST_STEPS
    spans = min(_SAMPLES if restless else _SPANS, rounds)
    edges = np.linspace(0, rounds, spans + 1).round().astype(int)
    if rounds < 1.5 * spans:
        return np.arange(rounds + 1), "Round by round."
    if restless or not len(jumps):
        return edges, f"One round in {round(rounds / spans):,}."
    return np.union1d(edges, jumps), f"One round in {round(rounds / spans):,}, and every large change."


def _name_in_place(ax: Axes, x: Vector, low: Vector, high: Vector, label: str, colour: str) -> None:
    """Write a name where its band has most room for it, if it has any."""
    across, height = size_of(ax)
    left, right = ax.get_xlim()
    places = (x - left) / (right - left)
    half = (width(label, SMALL) / 2 + 0.06) / across
    if 2 * half >= places[-1]:
        return
    centres = np.linspace(half, places[-1] - half, 61)
    under = (places[1:] > centres[:, None] - half) & (places[:-1] < centres[:, None] + half)
    floors, ceilings = np.where(under, low, 0).max(axis=1), np.where(under, high, 1).min(axis=1)
    room = np.minimum(ceilings - floors, 3 * SMALL * POINT / height)
    best = np.argmax(room - 0.05 * np.abs(centres - places[-1] / 2))
    if room[best] * height >= 1.1 * SMALL * POINT:
        ink = "white" if np.dot(to_rgb(colour), [0.3, 0.59, 0.11]) < 0.5 else INK
        look = {"ha": "center", "va": "center_baseline", "size": SMALL, "color": ink, **LITERAL}
        ax.text(centres[best], (floors[best] + ceilings[best]) / 2, label, transform=ax.transAxes, **look)


def _name_beside(
    ax: Axes, middles: Vector, labels: Sequence[str], shares: Sequence[float], colours: Sequence[str]
) -> None:
    across, height = size_of(ax)
    places = spread(middles + 1e-9 * np.arange(len(labels)), LABEL_HEIGHT / height)
    beside = {"transform": ax.transAxes, "clip_on": False}
    look = {"va": "center_baseline", "size": BODY, **beside, **LITERAL}
    room = min(max(map(width, labels), default=0), NAMES - 0.66)
    column = 1 + (0.66 + max(room, 0.5)) / across
    for place, label, share, colour in zip(places, labels, shares, colours, strict=True):
        ax.plot(1 + 0.1 / across, place, "s", color=colour, ms=6, mec=MUTED, mew=0.3, **beside)
        ax.text(1 + 0.2 / across, place, shorten(label, labels, room + 1e-6), **look)
        ax.text(column, place, percent_text(share), ha="right", color=MUTED, **look)
    ax.text(column, 1 + 0.02 / height, "mean", ha="right", va="bottom", size=SMALL, color=MUTED, **beside)


def _mark_lives(ax: Axes, x: Vector, market: Market) -> str:
    """Mark listings and delistings along the top, or count them if the marks would merge. Returns a key."""
    if not market.ragged:
        return ""
    before, after = market.listed[:-1], market.listed[1:]
    changes = {("^", "△", "listing"): after > before, ("v", "▽", "delisting"): after < before}
    changes = {kind: changed for kind, changed in changes.items() if changed.any()}
    if sum(changed.any(axis=1).sum() for changed in changes.values()) > _MOST_MARKS:
        return f" {', '.join(count(int(changed.sum()), kind[2]) for kind, changed in changes.items())}."
    look = {"ms": 4, "mfc": "white", "mec": INK, "mew": 0.5, "clip_on": False, "zorder": 4}
    for (marker, _, _), changed in changes.items():
        places = x[1:][changed.any(axis=1)]
        ax.plot(places, np.ones(len(places)), marker, transform=ax.get_xaxis_transform(), **look)
    return "".join(f" {sign} {word}" for _, sign, word in changes)
