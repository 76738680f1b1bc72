from ..common import LogwealthError


class BacktestError(LogwealthError):
    """A backtest was asked for with settings that make no sense."""


class UnknownResult(BacktestError, KeyError):
    """No result goes by this name."""

    __str__ = BacktestError.__str__
