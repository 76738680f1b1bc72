"""How an outcome of many runs shows itself at a prompt and in a notebook."""

from abc import ABC, abstractmethod
from typing import Any

import pandas as pd

from ..common import html_table
from .result import page_one


class Shown(ABC):
    """A heading over a brief table."""

    _float_format: str | None = "{:.4g}"

    @property
    @abstractmethod
    def _heading(self) -> str: ...

    @property
    @abstractmethod
    def _brief(self) -> pd.DataFrame: ...

    def plot(self, title: str | None = None) -> Any:
        """Page one of its report."""
        return page_one(self, title)

    def __repr__(self) -> str:
        number = self._float_format.format if self._float_format else None
        return f"{self._heading}\n{self._brief.to_string(float_format=number)}"

    def _repr_html_(self) -> str:
        return html_table(self._brief, self._heading)
