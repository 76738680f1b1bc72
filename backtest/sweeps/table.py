"""A sweep's trials as a tidy DataFrame."""

from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ...strategies import Strategy
from ...strategies.core import distinct
from .grid import family
from .plan import Plan
from .tally import Figures, Tally

_OWN = ("name", "strategy", "assets", *Figures._fields, "error")


def parameters_of(settings: tuple[Strategy, ...]) -> dict[str, str]:
    """The column of each parameter that any setting sets."""
    names = dict.fromkeys(name for setting in settings for name, _ in setting.settings)
    return {name: f"{name}_" if name in _OWN else name for name in names}


def table_of(plan: Plan, tally: Tally) -> pd.DataFrame:
    settings = pd.DataFrame(
        {
            "name": distinct(setting.name for setting in plan.settings),
            "strategy": [family(setting) for setting in plan.settings],
        }
        | {
            column: [_cell(setting, name) for setting in plan.settings]
            for name, column in parameters_of(plan.settings).items()
        }
    )
    subset, setting = np.divmod(np.arange(len(plan)), len(plan.settings))
    table = settings.iloc[setting].reset_index(drop=True)
    if plan.subsets != (tuple(range(len(plan.market.assets))),):
        names = pd.Series([tuple(plan.market.assets[i] for i in own) for own in plan.subsets])
        table["assets"] = names.to_numpy()[subset]
    figures = pd.DataFrame(list(tally.figures.values()), list(tally.figures)).astype({"held": "boolean"})
    return table.join(figures).assign(error=pd.Series(tally.failures, dtype="str")).rename_axis("trial")


def _cell(setting: Strategy, name: str) -> Any:
    """A number as it is, and anything else as a spec spells it."""
    if name not in setting.parameters:
        return np.nan
    value = setting.values[name]
    return value if isinstance(value, Real) else setting.parameters[name].spell(value)
