"""The one error that bad data raises."""

from collections.abc import Iterable

from ..common import LogwealthError, some, suggest


class DataError(LogwealthError):
    """Data that cannot be used as it is."""


def unknown(what: str, name: object, known: Iterable[str]) -> DataError:
    choices = list(known)
    return DataError(
        f"There is no {what} {name!r}.{suggest(str(name), choices)} Choose from {some(choices, 12)}."
    )
