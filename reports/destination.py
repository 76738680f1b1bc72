"""Whether a report can be written, asked before any long work and without importing matplotlib."""

import codecs
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from ..common import LogwealthError

Destination = str | os.PathLike[str]
FORMATS = ".pdf", ".png", ".svg"
EXPORTS = "summary", "wealth", "log_wealth", "regret", "weights", "trades", "account", "relatives"
_STARTS = b'"name",', b'"date",', b'"round",', b'"strategy",', b'"market",', b'"trial",', b'"forecaster",'
_SUMMARY_STARTS = (
    *(b'"name","hindsight","final_wealth",', b'"name","loss","best_expert_loss",'),
    *(b'"market","name","hindsight",', b'"market","strategy","hindsight",'),
)


class ReportError(LogwealthError):
    """A report or an export cannot be written as asked. The message names the cause and the mend."""


def check_destination(path: Destination, inputs: Collection[Path] = ()) -> Path:
    """The path of a report, if its name ends in a known format and it can be written."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in FORMATS:
        raise ReportError(f"Cannot write {path}: a report's name ends in .pdf, .png or .svg.")
    folder = path.resolve().parent
    if not folder.is_dir():
        raise ReportError(f"Cannot write {path}: there is no folder {folder}. Create it, or name another.")
    _check_writable(folder, path)
    _check_replaceable(path, inputs)
    return path


def check_export(
    folder: Destination, names: Iterable[str] = EXPORTS, inputs: Collection[Path] = ()
) -> dict[str, Path]:
    """The files of an export by name, if they can be written and would replace nothing but an export."""
    folder = Path(folder).expanduser()
    nearest = next(part for part in (folder, *folder.absolute().parents) if os.path.lexists(part))
    if not nearest.is_dir():
        raise ReportError(f"Cannot write to {folder}: {nearest} is not a folder. Name another.")
    _check_writable(nearest, folder)
    for read in inputs:
        if folder.resolve().is_relative_to(read.resolve()):
            raise ReportError(f"Cannot write to {folder}: the run reads the files of {read}. Name another.")
    files = {name: folder / f"{name}.csv" for name in names}
    present = [file for file in files.values() if file.exists()]
    for file in present:
        _check_replaceable(file, inputs)
    after_export = files["summary"].exists() and _start(files["summary"]).startswith(_SUMMARY_STARTS)
    for file in present:
        if not (after_export and _start(file).startswith(_STARTS)):
            raise ReportError(
                f"Exporting would replace {file}, which is not from an earlier export. Name another folder."
            )
    return files


def _start(file: Path) -> bytes:
    with file.open("rb") as opened:
        return opened.read(50).removeprefix(codecs.BOM_UTF8)


def _check_replaceable(path: Path, inputs: Collection[Path]) -> None:
    if path.exists() and any(map(path.samefile, inputs)):
        raise ReportError(f"Cannot write {path}: the run reads it. Name another destination.")
    if path.exists() and not path.is_file():
        raise ReportError(
            f"Cannot write {path}: it is {'a folder' if path.is_dir() else 'no file'}. Name a file."
        )
    if path.exists() and not os.access(path, os.W_OK):
        raise ReportError(f"Cannot write {path}: it is read-only. Name another file.")


def _check_writable(folder: Path, wanted: Path) -> None:
    if not os.access(folder, os.W_OK | os.X_OK):
        raise ReportError(f"Cannot write {wanted}: the folder {folder} is read-only. Name another.")
