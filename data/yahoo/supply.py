"""Histories from the cache where it will do, and otherwise from Yahoo, with bounded patience."""

import logging
from dataclasses import dataclass
from time import sleep

import pandas as pd

from ...common import when
from .fetching import Missing, Unavailable, fetch
from .history import History, cached, store

WAITS_SECONDS = 1, 2, 4, 8
GIVE_UP_AFTER = 5
"""Symbols in a row for which Yahoo is unavailable."""


@dataclass
class Supply:
    end: pd.Timestamp | None
    refresh: bool
    offline: bool
    outages: int = 0

    def history(self, symbol: str, repair: bool = False) -> History:
        history = None if self.refresh else cached(symbol, repair)
        if self.offline:
            if history is None:
                raise Missing("not in the cache, and --offline forbids a download")
            if self.end is not None and not history.covers(self.end):
                last = when(history.complete_through())
                raise Missing(f"the cache covers only up to {last}, and --offline forbids a download")
            return history
        if history is None or not history.covers(self.end) or history.may_have_come_late(self.end):
            history = self._patiently(symbol, repair)
            store(symbol, repair, history)
        return history

    def _patiently(self, symbol: str, repair: bool) -> History:
        if self.outages >= GIVE_UP_AFTER:
            raise Unavailable(f"not tried, after {GIVE_UP_AFTER} failures in a row")
        # During an outage one symbol's wait speaks for the rest.
        waits = [] if self.outages else list(WAITS_SECONDS)
        while True:
            try:
                history = fetch(symbol, repair)
            except Unavailable as failure:
                if not waits:
                    self.outages += 1
                    raise
                logging.getLogger("logwealth").info(
                    "%s: %s. Trying again in %d s.", symbol, failure, waits[0]
                )
                sleep(waits.pop(0))
            else:
                self.outages = 0
                return history
