"""Results become figures, PDF, PNG and exports."""

import importlib
from typing import TYPE_CHECKING, Any

from .destination import check_destination, check_export
from .errors import ReportError

if TYPE_CHECKING:
    from . import sweep_text
    from .charts.allocation import plot_experts, plot_holdings
    from .charts.growth import plot_regret, plot_wealth
    from .charts.guarantee import plot_guarantee
    from .charts.risk import plot_drawdown, plot_years
    from .charts.switching import plot_switching
    from .charts.trading import plot_costs, plot_delay, plot_turnover
    from .exporting import export
    from .forecast import save_forecast
    from .formatting import VERDICTS, guarantee_cells, number_text, table_cells, verdict_text, wealth_text
    from .privacy import shown_path
    from .product import PRODUCT
    from .saving import save
    from .sweep import save_sweep

# Each is imported when first used, so that checking a destination or exporting needs no matplotlib.
_MODULES = {
    "charts.allocation": ("plot_experts", "plot_holdings"),
    "charts.growth": ("plot_regret", "plot_wealth"),
    "charts.guarantee": ("plot_guarantee",),
    "charts.risk": ("plot_drawdown", "plot_years"),
    "charts.switching": ("plot_switching",),
    "charts.trading": ("plot_costs", "plot_delay", "plot_turnover"),
    "exporting": ("export",),
    "forecast": ("save_forecast",),
    "formatting": (
        "VERDICTS",
        "guarantee_cells",
        "number_text",
        "table_cells",
        "verdict_text",
        "wealth_text",
    ),
    "privacy": ("shown_path",),
    "product": ("PRODUCT",),
    "saving": ("save",),
    "sweep": ("save_sweep",),
}

__all__ = [
    "PRODUCT", "VERDICTS", "ReportError", "check_destination", "check_export", "export", "guarantee_cells",
    "number_text", "plot_costs", "plot_delay", "plot_drawdown", "plot_experts", "plot_guarantee",
    "plot_holdings", "plot_regret", "plot_switching", "plot_turnover", "plot_wealth", "plot_years", "save",
    "save_forecast", "save_sweep", "shown_path", "sweep_text", "table_cells", "verdict_text", "wealth_text",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(importlib.import_module(f".{module}", __name__), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
