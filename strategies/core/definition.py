"""A decorated function, and its settings with their text form."""

import dataclasses
import functools
import importlib
import inspect
import io
import linecache
import marshal
import pickle
import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import CodeType
from typing import Any, Self

from ...common import AssetIndex, recorded, suggest
from ..maths import compile_lazily
from .errors import StrategyError
from .parameters import Parameter, parameters_of
from .record import Guarantee


@dataclass(frozen=True, eq=False)
class Definition:
    """What a decorator learns about a function."""

    function: Callable[..., Any]
    leading: int = 1
    """How many arguments come before the parameters."""
    compiled: bool = False
    guarantee: Callable[..., Guarantee | None] | None = None
    panel: str | None = None
    margin: bool = False
    warm_up: int | str = 0

    @property
    def name(self) -> str:
        return self.function.__name__.strip("_").replace("_", "-")

    @functools.cached_property
    def parameters(self) -> dict[str, Parameter]:
        return parameters_of(self.function, self.leading)

    @functools.cached_property
    def kernel(self) -> Any:
        # Ours too, since their settings come from users.
        return compile_lazily(self.function, boundscheck=True)

    def __reduce__(self) -> tuple[Any, ...]:
        """By name where another process can import it. From a notebook or a plugin file, by value."""
        import cloudpickle

        module, name = self.function.__module__, self.function.__qualname__
        exported = getattr(sys.modules.get(module), name, None)
        importable = module != "__main__" and module not in cloudpickle.list_registry_pickle_by_value()
        if importable and getattr(exported, "definition", None) is self:
            return _imported, (module, name)
        fields = tuple(getattr(self, field.name) for field in dataclasses.fields(self))
        # Anew each time, since the variables that it reads may have changed.
        pickled = _by_value(fields)
        _BY_VALUE[pickled] = self
        return _unpickled, (pickled,)


# A definition that travels many times is still one definition, equal to itself and compiled once.
_BY_VALUE: dict[bytes, Definition] = {}


def _imported(module: str, name: str) -> Definition:
    return getattr(importlib.import_module(module), name).definition


def _unpickled(pickled: bytes) -> Definition:
    if pickled not in _BY_VALUE:
        _BY_VALUE[pickled] = Definition(*pickle.loads(pickled))
    return _BY_VALUE[pickled]


def _by_value(value: Any) -> bytes:
    """Pickle functions so that an error in another process still shows the user's own line."""
    import cloudpickle

    class Pickler(cloudpickle.Pickler):
        def reducer_override(self, obj: Any) -> Any:
            if not isinstance(obj, CodeType):
                return super().reducer_override(obj)
            linecache.checkcache(obj.co_filename)
            # cloudpickle would drop the file's name. Format 2 gives equal code equal bytes.
            return _restored, (marshal.dumps(obj, 2), linecache.getlines(obj.co_filename))

    with io.BytesIO() as file:
        Pickler(file).dump(value)
        return file.getvalue()


def _restored(marshalled: bytes, lines: list[str]) -> CodeType:
    code = marshal.loads(marshalled)
    linecache.cache[code.co_filename] = 0, None, lines, code.co_filename
    return code


@dataclass(frozen=True, eq=False, repr=False)
class Configurable:
    """An immutable, picklable value. Calling it with keywords gives a configured copy."""

    definition: Definition
    settings: tuple[tuple[str, Any], ...] = ()
    label: str | None = None

    def __call__(self, /, **values: Any) -> Self:
        parameters = self.parameters
        settings = dict(self.settings)
        for name, value in values.items():
            if name not in parameters:
                known = f"Its parameters are {', '.join(parameters)}." if parameters else "It has none."
                hint = suggest(name, parameters)
                raise StrategyError(f"{self.definition.name} has no parameter {name}.{hint} {known}")
            try:
                settings[name] = parameters[name].accept(value)
            except StrategyError as error:
                raise StrategyError(f"{self.definition.name}: {error}") from None
        in_order = tuple((name, settings[name]) for name in parameters if name in settings)
        return dataclasses.replace(self, settings=in_order)

    @recorded
    def named(self, label: str) -> Self:
        """The same under another name in tables and reports."""
        return dataclasses.replace(self, label=label)

    @property
    def name(self) -> str:
        """The text form, such as `smoothed-winner:memory=0.9`."""
        spelled = ",".join(f"{name}={self.parameters[name].spell(value)}" for name, value in self.settings)
        return self.label or self.definition.name + (f":{spelled}" if spelled else "")

    @property
    def parameters(self) -> dict[str, Parameter]:
        return self.definition.parameters

    @property
    def values(self) -> dict[str, Any]:
        """Every parameter's value, defaults included."""
        return {name: parameter.default for name, parameter in self.parameters.items()} | dict(self.settings)

    @property
    def doc(self) -> str:
        return inspect.getdoc(self.definition.function) or ""

    def arguments_among(self, index: AssetIndex) -> dict[str, Any]:
        """What the function is called with, where weights by name mean these assets or experts."""
        try:
            return {name: self.parameters[name].argument(v, index) for name, v in self.values.items()}
        except StrategyError as error:
            raise StrategyError(f"{self.name}: {error}") from None

    def _identity(self) -> tuple[Any, ...]:
        plain = int | float | str | tuple | None
        return self.definition, *(v if isinstance(v, plain) else id(v) for v in self.values.values())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Configurable) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        return self.name
