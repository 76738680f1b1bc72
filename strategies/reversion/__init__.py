"""Mean reversion and trend following."""

from .anticor import anticor, anticor_window
from .cwmr import cwmr
from .olmar import olmar, olmar_ema
from .pamr import pamr
from .ppt import ppt
from .rmr import rmr
from .rprt import rprt
from .tco import tco
from .wmamr import wmamr

__all__ = [
    "anticor", "anticor_window", "cwmr", "olmar", "olmar_ema", "pamr", "ppt", "rmr", "rprt", "tco", "wmamr",
]  # fmt: skip
