"""What every folder needs and none owns: errors and their phrases, the lookup of an asset, and the executor.

It imports nothing heavy, so that `logwealth --help` stays quick.
"""

from .assets import CASH, AssetIndex
from .calls import Call, calls_of, paths_in, recorded
from .display import html_table
from .executor import Crashed, Executor, cores, without_collecting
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
from .progress import QUIET_SECONDS, Cancelled, Pace, Progress, Task, aside, current_task, portion, reporting

__all__ = [
    "CASH", "QUIET_SECONDS", "AssetIndex", "Call", "Cancelled", "Crashed", "Executor", "LogwealthError",
    "Pace", "Progress", "Task", "aside", "calls_of", "cores", "count", "current_task", "for_this_reader",
    "html_table", "option", "options_as_flags", "paths_in", "portion", "printable", "recorded", "reporting",
    "some", "suggest", "when", "without_collecting",
]  # fmt: skip
