"""The project as a whole: its layers, its start-up, its wheel and its manual."""

import ast
import importlib.metadata
import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from logwealth.strategies import Catalogue, built_ins
from logwealth.strategies.maths import compiler

ROOT = Path(__file__).parent.parent
MAY_IMPORT = {
    "common": set(),
    "data": {"common"},
    "strategies": {"common"},
    "backtest": {"common", "data", "strategies"},
    "reports": {"common", "data", "strategies", "backtest"},
    "cli": {"common", "data", "strategies", "backtest", "reports"},
}
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def python(*arguments, **options):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("folder", MAY_IMPORT)
def test_imports_run_one_way_and_take_only_what_a_package_exports(folder):
    for path in (ROOT / folder).rglob("*.py"):
        depth = len(path.relative_to(ROOT).parts)
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                named = [getattr(node, "module", None) or alias.name for alias in node.names]
                tops = {name.partition(".")[0] for name in named}
                assert "logwealth" not in tops, f"{path} should import relatively"
                if getattr(node, "level", 0) == depth:
                    assert tops <= MAY_IMPORT[folder] | {folder}, path
                    if node.module and tops != {folder}:
                        assert (ROOT / node.module.replace(".", "/")).is_dir(), f"{path}: {node.module}"
                        offered = importlib.import_module(f"logwealth.{node.module}").__all__
                        assert {alias.name for alias in node.names} <= set(offered), path


@pytest.mark.parametrize("library", ["numba", "yfinance"])
def test_libraries_whose_internals_we_use_are_capped_at_the_tested_series(library):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    (requirement,) = (line for line in project["dependencies"] if line.startswith(library))
    major, minor, *_ = importlib.metadata.version(library).split(".")
    assert requirement.endswith(f",<{major}.{int(minor) + 1}")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        (["--help"], {"numpy", "pandas", "numba"}),
        (["run"], {"matplotlib", "yfinance", "pooch", "dask", "scipy.stats", "scipy.optimize"}),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(arguments, unwanted):
    script = f"""
import sys
from logwealth.cli import main
try:
    main({arguments})
finally:
    print("\\n", *sys.modules)
"""
    loaded = python("-c", script, env=os.environ | {"LOGWEALTH_CACHE": str(compiler.FOLDER.parent)})
    assert not unwanted & set(loaded.splitlines()[-1].split())


def test_the_wheel_works_beside_a_users_own_modules(tmp_path):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for name in MAY_IMPORT:
        shutil.copytree(ROOT / name, source / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    offline = "--no-deps", "--no-index", "--no-build-isolation", "--no-compile"
    python("-m", "pip", "install", *offline, "--target", site, source)
    work.mkdir()
    for name in ("data", "strategies", "backtest"):
        (work / f"{name}.py").write_text("raise SystemExit('the user module was imported')")
    options = {"cwd": work, "env": os.environ | {"PYTHONPATH": str(site), "LOGWEALTH_CACHE": str(tmp_path)}}
    where = python("-c", "import logwealth.backtest as b; print(b.__file__)", **options)
    assert Path(where.strip()).is_relative_to(site)
    report = json.loads(python("-m", "logwealth.cli", "run", "-s", "uniform-crp", "--json", **options))
    assert report["strategies"][0]["final_wealth"] == pytest.approx(248.424412534)
    assert len(list(site.glob("logwealth/*/py.typed"))) == len(MAY_IMPORT)


def code_of(page):
    blocks = re.findall(r"(<!-- not run -->\n)?```python\n(.*?)```", page.read_text(encoding="utf-8"), re.S)
    return [code for skipped, code in blocks if not skipped]


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
def test_the_manuals_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    space = {"__name__": "__main__"}
    for block in code_of(page):
        exec(compile(block, f"<{page.name}>", "exec"), space)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_manuals_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        path = page.parent / (target or page.name)
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.+)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [
                re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings
            ]


def test_the_manual_lists_every_built_in_with_its_defaults():
    page = (ROOT / "docs" / "strategies.md").read_text(encoding="utf-8")
    listing = re.search(r"\| Family .*?\n\n", page, re.S)[0]
    listed = [Catalogue().parse(spec) for spec in re.findall("`(.+?)`", listing)]
    assert set(listed) == set(built_ins())
    assert all(len(rule.settings) == len(rule.parameters) for rule in listed)
