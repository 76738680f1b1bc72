"""Runs the checks in order, and gives a verdict on each."""

import functools
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from ...common import Progress
from ...data import Market, dataset
from ...strategies import Catalogue, Strategy, StrategyError, chain, expert_weighted, mixture, resolve
from ...strategies.core import NothingProposed, Rule
from ..frictions import Frictions
from ..simulator import arena_of, as_market
from . import checks
from .checks import Failed, Skipped, Trial
from .markets import AWKWARD
from .smuggling import honest_signals, no_smuggling

Subject = Rule | str | os.PathLike[str] | pd.DataFrame
Check = Callable[[Trial], str]

_ABOUT_TIME: dict[str, Check] = {
    "no look-ahead": checks.no_look_ahead,
    "any horizon": checks.any_horizon,
    "no future listing": checks.no_future_listing,
    "no smuggled future": no_smuggling,
    "honest signals": honest_signals,
}
CHECKS: dict[str, Check] = {
    "valid weights": checks.valid_weights,
    "inputs untouched": checks.inputs_untouched,
    "repeatable": checks.repeatable,
    "no state between runs": checks.no_state,
    **_ABOUT_TIME,
    **{name: functools.partial(checks.sound_on, name) for name in AWKWARD},
    "a monthly calendar": checks.under_a_calendar,
    "guarantee": checks.guarantee,
}
_COMPARING = ["no look-ahead", "any horizon", "no future listing", "a monthly calendar"]
# After the first fails, the others would only repeat its fault under a misleading name.
_SPOILS = {
    "valid weights": list(CHECKS),
    "repeatable": ["no state between runs", *_COMPARING],
    "no state between runs": _COMPARING,
    "any horizon": _COMPARING,
}


class ConformanceError(AssertionError):
    """A strategy failed at least one check."""


@dataclass(frozen=True)
class Verdict:
    strategy: str
    check: str
    outcome: Literal["passed", "failed", "skipped"]
    detail: str

    @property
    def failed(self) -> bool:
        return self.outcome == "failed"


def check(
    subject: Subject, market: Market | pd.DataFrame | None = None, *, rebalance: str = "daily"
) -> list[Verdict]:
    """`examine` for a test: raises an AssertionError that lists the failures, if there are any."""
    __tracebackhide__ = True
    verdicts = examine(subject, market, rebalance=rebalance)
    if failures := [f"{v.strategy} failed '{v.check}': {v.detail}" for v in verdicts if v.failed]:
        raise ConformanceError("\n".join(failures))
    return verdicts


def examine(
    subject: Subject,
    market: Market | pd.DataFrame | None = None,
    progress: Progress | None = None,
    *,
    rebalance: str = "daily",
) -> list[Verdict]:
    """Put a strategy, or each one in a plugin file, through the checks that the built-ins pass.

    market: the data that it is meant for, by default the sample dataset. The invented markets take their
        names and dates from it, and these are the returns that it must not foresee.
    rebalance: the calendar that it is meant for, which spares a dear strategy most of its work.
    """
    if isinstance(subject, os.PathLike) or (isinstance(subject, str) and subject.endswith(".py")):
        rules = Catalogue([Path(subject)]).from_files
    else:
        rules = [resolve(subject)]
    market = dataset("sample") if market is None else as_market(market)
    frictions = Frictions(rebalance=rebalance)
    for rule in rules:
        rule.arguments(arena_of(market))  # Settings that do not fit are the caller's mistake, not a verdict.
    return [
        verdict for rule in rules for verdict in _verdicts(rule, _trial(rule, market, frictions), progress)
    ]


def _trial(rule: Any, market: Market, frictions: Frictions) -> Trial:
    """A panel is tried in a mixture, and an overlay after a strategy whose weights keep moving."""
    is_panel = isinstance(rule, Strategy) and len(rule.expert_names) > 1
    trial = Trial(mixture([rule]) if is_panel else rule, market, frictions)
    try:
        _ = trial.real
    except (Failed, Skipped, StrategyError) as fault:
        if isinstance(fault.__cause__, NothingProposed):
            return Trial(chain(expert_weighted(eta=5), trial.rule), market, frictions)  # pyright: ignore[reportArgumentType]
    return trial


def _verdicts(rule: Rule, trial: Trial, progress: Progress | None) -> Iterator[Verdict]:
    excused = dict.fromkeys(_ABOUT_TIME if rule.hindsight else (), "it is declared as hindsight.")
    for done, (name, run_check) in enumerate(CHECKS.items()):
        if progress:
            progress(f"Checking {rule.name}", done / len(CHECKS))
        try:
            if name in excused:
                raise Skipped(excused[name])
            yield Verdict(rule.name, name, "passed", run_check(trial))
        except Skipped as reason:
            yield Verdict(rule.name, name, "skipped", str(reason))
        except (Failed, StrategyError) as fault:
            excused = dict.fromkeys(_SPOILS.get(name, ()), f"'{name}' must pass first.") | excused
            yield Verdict(rule.name, name, "failed", str(fault))
