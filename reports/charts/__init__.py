"""One function a chart. Each draws on the Axes that it is given, or on a new one, and returns it."""

from .account import *  # noqa: F403
from .allocation import *  # noqa: F403
from .growth import *  # noqa: F403
from .guarantee import *  # noqa: F403
from .risk import *  # noqa: F403
from .trading import *  # noqa: F403
