"""Results become figures, PDF, PNG and exports."""

# ruff: noqa: F403, F405
import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import comparison_text, findings, sweep_text
    from .charts import *
    from .destination import *
    from .exporting import *
    from .formatting import *
    from .saving import *

__all__ = [
    "PRODUCT", "ReportError", "VERDICTS", "check_destination", "check_export", "comparison_text", "export",
    "findings", "guarantee_cells", "number_text", "plot", "plot_capacity", "plot_contributions", "plot_costs",
    "plot_delay", "plot_drawdown", "plot_experts", "plot_exposure", "plot_guarantee", "plot_holdings",
    "plot_paths", "plot_regret", "plot_rolling_beta", "plot_rolling_sharpe", "plot_sensitivity",
    "plot_switching", "plot_turnover", "plot_value", "plot_wealth", "plot_years", "save", "save_forecast",
    "save_sweep", "shown_path", "sweep_text", "verdict_text", "wealth_text",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """The lightest modules are tried first, so that only drawing imports matplotlib."""
    light = "destination", "formatting", "findings", "sweep_text", "comparison_text", "exporting"
    for source in *light, "charts", "saving":
        if name in __all__:
            module = importlib.import_module(f".{source}", __name__)
            if name == source or hasattr(module, name):
                return getattr(module, name, module)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
