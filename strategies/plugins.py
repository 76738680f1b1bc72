"""Users' strategies: from a Python file, or from an installed package."""

import functools
import hashlib
import importlib.util
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from .core import Rule, StrategyError, blame

ENTRY_POINTS = "logwealth.strategies"

_neighbours: dict[str, ModuleType] = {}
"""The modules that the last plugin file imported from its own folder."""
_folders_added: list[str] = []
_installed: dict[Any, tuple[Rule, ...]] = {}


def built_ins() -> list[Rule]:
    """Every strategy and hindsight benchmark that comes with logwealth."""
    return list(_public_rules(importlib.import_module(__package__ or "")).values())


def load_plugin(path: str | Path) -> list[Rule]:
    """Run a Python file, and return the strategies that it defines. It can import files beside it."""
    import cloudpickle

    file = Path(path).expanduser().resolve()
    if not file.is_file() or file.suffix != ".py":
        cause = "is not a Python file" if file.exists() else "does not exist"
        raise StrategyError(f"The plugin {path} {cause}. Give the path of a .py file.")
    name = f"logwealth_plugin_{hashlib.sha256(bytes(file)).hexdigest()[:12]}"
    spec: Any = importlib.util.spec_from_file_location(name, file)
    module = importlib.util.module_from_spec(spec)
    sys.modules[module.__name__] = module
    try:
        with _importing_from(file.parent):
            exec(compile(file.read_bytes(), file, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise StrategyError(f"The plugin {file.name} failed to load: {blame(error, str(file))}") from error
    # Neither the file nor its neighbours can be imported on a cluster's workers, so they travel by value.
    for loaded in (module, *_neighbours.values()):
        cloudpickle.register_pickle_by_value(loaded)
    if rules := _own_rules(module):
        return rules
    raise StrategyError(f"{file.name} defines no strategy. Put @strategy on a function that takes a game.")


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Two plugins may each have a helpers.py, so the last one's neighbours make way for this one's."""
    while _neighbours:
        sys.modules.pop(_neighbours.popitem()[0], None)
    for earlier in _folders_added:
        if earlier in sys.path:
            sys.path.remove(earlier)
    # Last on the path, so that a neighbour called random.py or data.py cannot stand in for a library.
    _folders_added[:] = [] if str(folder) in sys.path else [str(folder)]
    sys.path += _folders_added
    importlib.invalidate_caches()
    before = set(sys.modules)
    try:
        yield
    finally:
        for name in set(sys.modules) - before:
            home = folder / name.partition(".")[0]
            origin = Path(getattr(sys.modules[name], "__file__", None) or "")
            if not name.startswith("logwealth.") and (
                origin == home.with_suffix(".py") or home in origin.parents
            ):
                _neighbours[name] = sys.modules[name]


def installed() -> tuple[tuple[str, tuple[Rule, ...]], ...]:
    """The origin and the rules of each entry point. A broken one is reported once, and has no rules."""
    for entry in _entry_points():
        if entry not in _installed and not _half_imported(entry.value.partition(":")[0].strip()):
            _installed[entry] = ()  # Its own code may ask for a strategy by name, and so come back here.
            try:
                _installed[entry] = _rules_at(entry)
            except (Exception, SystemExit) as error:
                logging.getLogger("logwealth").warning(
                    "The installed plugin %s (%s) is broken and was skipped: %r",
                    entry.name,
                    entry.value,
                    error,
                )
    return tuple((entry.value, rules) for entry, rules in _installed.items())


@functools.cache
def _entry_points() -> tuple[Any, ...]:
    from importlib.metadata import entry_points

    return tuple(entry_points(group=ENTRY_POINTS))


def _half_imported(name: str) -> bool:
    """Whether this module, or a package above it, is still running its own top level."""
    parts = name.split(".")
    modules = (sys.modules.get(".".join(parts[: depth + 1])) for depth in range(len(parts)))
    return any(getattr(getattr(module, "__spec__", None), "_initializing", False) for module in modules)


def _rules_at(entry: Any) -> tuple[Rule, ...]:
    loaded = entry.load()
    if isinstance(loaded, Rule):
        names = (entry.attr or entry.name).rpartition(".")[2], entry.name
        return tuple(_known_as(name, loaded) for name in names)
    if isinstance(loaded, ModuleType) and (rules := _own_rules(loaded)):
        return tuple(rules)
    raise StrategyError("it is neither a strategy nor a module that defines one")


def _public_rules(module: ModuleType) -> dict[str, Rule]:
    return {name: value for name, value in vars(module).items() if isinstance(value, Rule) and name[0] != "_"}


def _own_rules(module: ModuleType) -> list[Rule]:
    imported = {id(rule) for rule in built_ins()}
    return [_known_as(name, rule) for name, rule in _public_rules(module).items() if id(rule) not in imported]


def _known_as(name: str, rule: Rule) -> Rule:
    """A mixture, or a configured copy, goes by the name of its variable or its entry point."""
    name = name.strip("_").replace("_", "-")
    return rule if rule.label or rule.name == name else rule.named(name)
