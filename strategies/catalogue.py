"""Strategies by name: the built-ins, installed plugins, and plugin files."""

import functools
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd

from ..common import option, suggest
from .core import Rule, StrategyError, chain
from .plugins import built_ins, installed, load_plugin
from .weights_table import weights_table

__all__ = ["BUILT_IN", "Catalogue", "built_ins", "load_plugin", "read_spec", "resolve"]

BUILT_IN = "logwealth"
_CHAINED = re.compile(r"\+(?=\s*[a-z_])")
"""A plus before a name, and not that of 1e+3."""


class Catalogue:
    """Every rule that a spec can name, with those of the given plugin files."""

    def __init__(self, plugins: Iterable[str | Path] = ()) -> None:
        self._origins: dict[str, dict[Rule, str]] = {}
        self.from_files: list[Rule] = []
        """The rules that the plugin files define, in order."""
        self._add(built_ins(), BUILT_IN)
        for origin, rules in installed():
            self._add(rules, origin)
        for path in dict.fromkeys(Path(path).expanduser().resolve() for path in plugins):
            rules = load_plugin(path)
            self._add(rules, str(path))
            self.from_files = list(dict.fromkeys([*self.from_files, *(self[_key(rule)] for rule in rules)]))

    def _add(self, rules: Iterable[Rule], origin: str) -> None:
        for rule in rules:
            self._origins.setdefault(_key(rule), {}).setdefault(rule, origin)

    def __iter__(self) -> Iterator[Rule]:
        return (rule for rules in self._origins.values() for rule in rules)

    def origin(self, rule: Rule) -> str:
        """Where a rule comes from, however it is configured: `BUILT_IN`, an entry point or a file."""
        places = self._origins.get(_key(rule)) or self._origins.get(_key(rule).partition(":")[0])
        if not places:
            return self.origin(rule.children[0])
        return places.get(rule) or next(iter(places.values()))

    def __contains__(self, name: str) -> bool:
        return _normal(_CHAINED.split(name)[0]) in self._origins

    def __getitem__(self, name: str) -> Rule:
        key = _normal(name)
        if key not in self._origins:
            hint = suggest(key, self._origins)
            raise StrategyError(
                f"No strategy is called {name!r}.{hint} `logwealth strategies` lists them, "
                f"and your own need {option('plugin', 'FILE', python='passing as objects')}."
            )
        if len(self._origins[key]) > 1:
            origins = " and ".join(self._origins[key].values())
            raise StrategyError(f"{origins} both define a strategy called {key}. Rename one.")
        return next(iter(self._origins[key]))

    def parse(self, spec: str) -> Rule:
        """The rule for a text form such as `olmar:window=10,epsilon=5`, or `momentum:top=5+cap:most=0.3`."""
        if len(parts := _CHAINED.split(spec)) > 1:
            return chain(*map(self.parse, parts))  # pyright: ignore[reportArgumentType]
        name, options = read_spec(spec)
        rule = self[name](**options)
        return rule.named(f"{rule.label}:{spec.partition(':')[2]}") if rule.label and options else rule


def read_spec(text: str) -> tuple[str, dict[str, str]]:
    """Split `crp:weights=0.3,0.7` into its name and its options, whose values are still text."""
    name, _, pieces = text.partition(":")
    options: dict[str, str] = {}
    key = ""
    for piece in filter(None, map(str.strip, pieces.split(","))):
        if "=" in piece:
            key, _, value = piece.partition("=")
            key = key.strip().replace("-", "_")
            if key in options:
                raise StrategyError(f"{text} sets {key} twice.")
            options[key] = value.strip()
        elif key:
            options[key] += f",{piece}"
        else:
            raise StrategyError(f"Cannot read {text}: write it as {name}:PARAMETER=VALUE,PARAMETER=VALUE.")
    return name.strip(), options


def resolve(spec: Rule | str | pd.DataFrame) -> Rule:
    """A rule as it is, the built-in or installed one that a spec names, or a table of weights."""
    if isinstance(spec, Rule):
        return spec
    if isinstance(spec, str):
        return _standard(installed()).parse(spec)
    if isinstance(spec, pd.DataFrame):
        return weights_table(spec)
    mend = "Put @strategy on it." if callable(spec) else "Give a strategy, its name, or a table of weights."
    raise StrategyError(f"{getattr(spec, '__name__', type(spec).__name__)} is not a strategy. {mend}")


def _normal(name: str) -> str:
    return name.strip().lower().replace("_", "-")


def _key(rule: Rule) -> str:
    return _normal(rule.label or rule.definition.name)


@functools.lru_cache(maxsize=1)
def _standard(_installed: object) -> Catalogue:
    """Built again only when another installed plugin has finished importing."""
    return Catalogue()
