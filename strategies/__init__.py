"""The game, the `@strategy` decorator, every algorithm, hindsight benchmarks and guarantees."""

from . import bayes, core, in_hindsight, overlays, patterns, rebalanced, reversion, rolling
from .bayes import *  # noqa: F403
from .catalogue import BUILT_IN, Catalogue, built_ins, load_plugin, resolve
from .core import *  # noqa: F403
from .in_hindsight import *  # noqa: F403
from .maths import jit
from .overlays import *  # noqa: F403
from .patterns import *  # noqa: F403
from .rebalanced import *  # noqa: F403
from .reversion import *  # noqa: F403
from .rolling import *  # noqa: F403
from .weights_table import WeightsTable, trading_closes, weights_table

__all__ = [
    "BUILT_IN", "Catalogue", "WeightsTable", "built_ins", "jit", "load_plugin", "resolve", "weights_table",
    "trading_closes",
]  # fmt: skip
__all__ += core.__all__
__all__ += bayes.__all__
__all__ += rebalanced.__all__
__all__ += reversion.__all__
__all__ += patterns.__all__
__all__ += rolling.__all__
__all__ += ["overlays", *overlays.__all__]
__all__ += in_hindsight.__all__
