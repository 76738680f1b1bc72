"""What every folder needs and none owns: errors and their phrases, the lookup of an asset, and the executor.

It imports nothing heavy, so that `logwealth --help` stays quick.
"""

from .assets import CASH, AssetIndex
from .calls import Call, calls_of, paths_in, recorded
from .display import html_table
from .executor import Cancelled, Crashed, Executor, Progress, Task, cores, current_task, reporting
from .messages import (
    LogwealthError,
    count,
    for_this_reader,
    option,
    options_as_flags,
    printable,
    some,
    suggest,
    when,
)

__all__ = [
    "CASH", "AssetIndex", "Cancelled", "Crashed", "Executor", "LogwealthError", "Progress", "Task", "cores",
    "count", "current_task", "for_this_reader", "option", "options_as_flags", "printable", "reporting",
    "some", "suggest", "when",
    "Call", "calls_of", "html_table", "paths_in", "recorded",
]  # fmt: skip
