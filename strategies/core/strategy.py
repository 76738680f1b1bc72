"""An online strategy: one function, which can learn only from the rounds that it has played."""

import inspect
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, overload

import numba
import numpy as np
from numba.core.errors import NumbaError

from ...common import Cancelled, count, current_task
from ..maths import forget_stale, is_ours
from .arena import Arena
from .definition import Definition
from .errors import NothingProposed, StrategyError, blame, rejection, reserve_for
from .game import Game
from .record import Guarantee, Record
from .rule import Rule
from .state import (
    BAD_WINDOW,
    NOT_A_PORTFOLIO,
    NOT_KNOWN,
    TOLERANCE,
    WRONG_SHAPE,
    GameState,
    IllegalMove,
)

Function = Callable[..., None]
Promise = Callable[..., Guarantee | None]


class Strategy(Rule):
    hindsight = False

    @property
    def expert_names(self) -> tuple[str, ...]:
        """The names of the experts that it stands for in a mixture: its own, unless it is a panel."""
        panel = self.definition.panel
        return tuple(self(**{panel: value}).name for value in self.values[panel]) if panel else (self.name,)

    @property
    def promise(self) -> str:
        """The guarantee in words; empty if there is none."""
        guarantee = self.definition.guarantee
        return (inspect.getdoc(guarantee) or "Declared, without a description.") if guarantee else ""

    def play(self, arena: Arena) -> Record:
        if len(self.expert_names) != 1:
            raise StrategyError(f"{self.name} is a panel of experts. Play it inside a mixture.")
        return self.play_experts(arena)[0]

    def play_experts(self, arena: Arena) -> list[Record]:
        return _play(self, arena, len(self.expert_names))

    def check(self, record: Record) -> Guarantee | None:
        guarantee = self.definition.guarantee
        if guarantee is None:
            return None
        wanted = inspect.signature(guarantee).parameters
        arguments = {name: value for name, value in self.arguments(record.arena).items() if name in wanted}
        try:
            measured = guarantee(record, **arguments)
            if not isinstance(measured, Guarantee | None):
                raise StrategyError("it must return record.guarantee(against, bound), or None.")
        except (ArithmeticError, AttributeError, LookupError, NameError, TypeError, ValueError) as error:
            cause = blame(error, guarantee.__code__.co_filename)
            raise StrategyError(f"The guarantee of {self.name} failed: {cause}") from error
        return measured


@overload
def strategy(function: Function, /) -> Strategy: ...
@overload
def strategy(
    *,
    compiled: bool = False,
    guarantee: Promise | None = None,
    panel: str | None = None,
    margin: bool = False,
    warm_up: int | str = 0,
) -> Callable[[Function], Strategy]: ...
def strategy(
    function: Function | None = None,
    /,
    *,
    compiled: bool = False,
    guarantee: Promise | None = None,
    panel: str | None = None,
    margin: bool = False,
    warm_up: int | str = 0,
) -> Strategy | Callable[[Function], Strategy]:
    """Make a strategy of a function that takes a `Game` and then its parameters.

    compiled: run the same source under Numba.
    guarantee: a function of the finished `Record`, and of any parameters that it names, which returns
        `record.guarantee(against, bound)`, or None where the theorem's premise fails.
    panel: the name of a tuple parameter. The function plays one row of weights for each of its values,
        and is that many experts in a mixture. This is how experts share work.
    margin: allow weights of any sign and sum. What is missing from 1 is cash.
    warm_up: how many of the market's earlier rounds to play first, without money, or the name of the
        parameter that says so. If that is None, all of them.
    """

    def define(function: Function) -> Strategy:
        if not inspect.isfunction(function) or not inspect.signature(function).parameters:
            raise StrategyError("@strategy goes on a function whose first parameter is the game.")
        definition = Definition(function, 1, compiled, guarantee, panel, margin, warm_up)
        if not (
            warm_up in definition.parameters
            if isinstance(warm_up, str)
            else isinstance(warm_up, int) and warm_up >= 0
        ):
            raise StrategyError(
                f"warm_up must be a number of rounds or the name of a parameter, not {warm_up!r}."
            )
        return Strategy(definition)

    return define if function is None else define(function)


def _play(rule: Rule, market: Arena, portfolios: int) -> list[Record]:
    """Play one game, and say what went wrong if anything did. Only a panel has more than one portfolio."""
    arguments, wanted = rule.arguments(market), rule.definition.warm_up
    wanted = arguments[wanted] if isinstance(wanted, str) else wanted
    arena = (
        market if wanted == 0 else market.with_warm_up(sys.maxsize if wanted is None else int(np.max(wanted)))
    )
    warm_up = arena.rounds - market.rounds
    if portfolios > 1:
        reserve_for(rule.definition.name, portfolios * arena.relatives.size)
    state = GameState(
        arena, portfolios, warm_up, rule.definition.margin, rule.definition.compiled, current_task()
    )
    function = rule.definition.function
    if not is_ours(function):
        forget_stale()
    entry = (
        _compile(rule, state.type, arguments, partial(_replay_as_python, rule, market, portfolios))
        if rule.definition.compiled
        else None
    )
    try:
        if entry:
            entry(state.address, *arguments.values())
        else:
            function(Game(state), **arguments)
    except Cancelled:
        raise
    except (Exception, SystemExit) as error:
        if entry:
            _replay_as_python(rule, market, portfolios)
        t = state.round
        if isinstance(error, IllegalMove):
            error = _explain(state).with_traceback(error.__traceback__)
        own_refusal = isinstance(error, StrategyError) and is_ours(function)
        cause = error if own_refusal else blame(error, function.__code__.co_filename)
        raise StrategyError(f"{rule.name} failed {arena.when(t)}: {cause}") from error
    if state.round <= arena.rounds:
        raise StrategyError(
            f"{rule.name} played too few rounds: {state.round} of {arena.rounds + 1}, stopping "
            f"{arena.when(state.round)}. Call game.play once in every round of game.rounds()."
        )
    holds = state.holds[warm_up:]
    facts = {"reads": state.reads, "margin": state.on_margin, "holds": holds if holds.any() else None}
    if wanted is not None and warm_up < (rounds := int(np.max(wanted))):
        has = f"only {warm_up:,}" if warm_up else "none"
        facts["notes"] = (
            f"{rule.name} starts on too little history: {has} of its {count(rounds, 'round')}.",
        )
    return [
        Record(market, state.weights[k, warm_up:], state.growth[k, warm_up:], **facts)
        for k in range(portfolios)
    ]


def _replay_as_python(rule: Rule, arena: Arena, portfolios: int) -> None:
    """Compiled code leaves no traceback. The same source fails again as plain Python, and shows its line."""
    with np.errstate(all="ignore"):
        _play(replace(rule, definition=replace(rule.definition, compiled=False)), arena, portfolios)


def _compile(rule: Rule, game: Any, arguments: dict[str, Any], replay: Callable[[], None]) -> Any:
    kernel = rule.definition.kernel
    try:
        signature = (game, *map(numba.typeof, arguments.values()))
        ready = kernel.overloads.get(signature)
        return ready.entry_point if ready else kernel.compile(signature)
    except Exception as error:
        if not isinstance(error, NumbaError):  # Numba itself failed, as on `history -= 1`.
            replay()
        raise StrategyError(
            f"{rule.name} cannot be compiled. {rejection(error)}\n"
            "Drop compiled=True to run it as plain Python, which also has game.names, date and prices."
        ) from error


def _explain(state: GameState) -> StrategyError:
    (kind, detail), arena = state.fault, state.arena
    if kind == NOT_KNOWN:  # A plain game says itself which signal is missing.
        return NothingProposed(
            "it is an overlay, so it needs a strategy before it, as in momentum+cap or chain(momentum, cap)."
        )
    if kind == BAD_WINDOW:
        return StrategyError(f"game.signal needs a window from 1 to 1,000,000, not {detail}.")
    if kind == WRONG_SHAPE:
        return StrategyError(f"it played {detail} weights for {arena.assets} assets.")
    if kind != NOT_A_PORTFOLIO:
        return StrategyError(
            "it played too many rounds. Call game.play once in every round of game.rounds()."
        )
    row, margin = state.weights[detail, state.round], " To allow that, use @strategy(margin=True)."
    for faulty, words in ((~np.isfinite(row), "not finite."), (row < 0, "negative." + margin)):
        if faulty.any():
            i = int(np.argmax(faulty))
            return StrategyError(f"the weight on {arena.names[i]} is {row[i]:g}, which is {words}")
    hint = margin * ("proposed" in state.reads)  # What an overlay is handed need not sum to 1.
    return StrategyError(f"the weights sum to {row.sum():.9g}, but must sum to 1 within {TOLERANCE:g}.{hint}")
