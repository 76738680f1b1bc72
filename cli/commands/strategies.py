import json
import textwrap
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument

from ..lineup import AsJson, Plugins
from ..tables import paragraph, width

if TYPE_CHECKING:
    from ...strategies import Catalogue
    from ...strategies.core import Rule

_FAMILIES = {
    "bayes": "Stocks as experts",
    "rebalanced": "Rebalanced portfolios",
    "reversion": "Mean reversion and trend",
    "patterns": "Pattern matching",
    "rolling": "Rolling windows",
    "overlays": "Overlays, written after a strategy as in momentum+cap",
    "in_hindsight": "Hindsight benchmarks",
}
_NAME_WIDTH = 24


def command(
    name: Annotated[
        str | None, Argument(metavar="[NAME]", help="Show this one in full.", show_default=False)
    ] = None,
    plugin: Plugins = None,
    as_json: AsJson = False,
) -> None:
    """List the strategies, or show one's rule, parameters, guarantee and paper."""
    from ...strategies import Catalogue

    catalogue = Catalogue(plugin or ())
    entries = [
        _describe(rule, catalogue) for rule in (catalogue if name is None else [catalogue.parse(name)])
    ]
    if as_json:
        print(json.dumps({"strategies": entries}, indent=2))
    elif name is None:
        _show_list(entries)
    else:
        _show_one(entries[0])


def _describe(rule: "Rule", catalogue: "Catalogue") -> dict[str, Any]:
    from ...strategies import BUILT_IN

    origin = catalogue.origin(rule)
    folder = rule.definition.function.__module__.split(".")[-2] if origin == BUILT_IN else ""
    values = {key: rule.parameters[key].spell(v) or None for key, v in rule.values.items()}
    return {
        "name": rule.name,
        "family": _FAMILIES.get(folder, folder or f"From {origin}"),
        "hindsight": rule.hindsight,
        "summary": rule.summary,
        "description": rule.doc,
        "parameters": [
            {"name": key, "value": values[key], "allowed": parameter.expects}
            for key, parameter in rule.parameters.items()
        ],
        "guarantee": getattr(rule, "promise", "") or None,
    }


def _hanging(head: str, text: str, indent: int) -> None:
    wrap = {"subsequent_indent": " " * indent, "break_on_hyphens": False}
    print(textwrap.fill(f"{head:<{indent - 1}} {text}", width(), **wrap))


def _show_list(entries: list[dict[str, Any]]) -> None:
    for family in dict.fromkeys(entry["family"] for entry in entries):
        print(family)
        for entry in entries:
            if entry["family"] == family:
                _hanging(f"  {entry['name']}{' +' * bool(entry['guarantee'])}", entry["summary"], _NAME_WIDTH)
        print()
    print("+ has a guarantee, which every run checks.")
    print("For parameters, guarantee and paper: logwealth strategies NAME")
    print("For forecasters, which predict outcomes: logwealth forecast --help")


def _show_one(entry: dict[str, Any]) -> None:
    print(entry["name"] + " (hindsight)" * entry["hindsight"])
    starts = tuple(f"{parameter['name']}:" for parameter in entry["parameters"])
    for block in filter(None, entry["description"].split("\n\n")):
        print()
        # Each parameter begins a line of its own; other line breaks only fit the source file.
        marked = "".join(
            ("\n" if line.startswith(starts) else " ") + line.strip() for line in block.splitlines()
        )
        for part in marked.strip().splitlines():
            paragraph(part)
    if entry["parameters"]:
        print("\nParameters")
    for parameter in entry["parameters"]:
        value = " (required)" if parameter["value"] is None else f"={parameter['value']}"
        _hanging(f"  {parameter['name']}{value}", parameter["allowed"], _NAME_WIDTH)
    if not entry["hindsight"]:
        print()
        paragraph("Guarantee: " + " ".join((entry["guarantee"] or "none.").split()))
