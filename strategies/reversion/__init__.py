"""Mean reversion and trend following."""

from .aictr import aictr
from .anticor import anticor, anticor_window
from .cwmr import cwmr
from .olmar import olmar, olmar_ema
from .pamr import pamr
from .ppt import ppt
from .rmr import rmr
from .rprt import rprt
from .spolc import spolc
from .sspo import sspo
from .tco import tco
from .wmamr import wmamr

__all__ = [
    "aictr", "anticor", "anticor_window", "cwmr", "olmar", "olmar_ema", "pamr", "ppt", "rmr", "rprt", "spolc",
    "sspo", "tco", "wmamr",
]  # fmt: skip
