import ast
import re
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

ROOT = Path(__file__).parents[1]


def normalised(requirement):
    return re.match(r"[\w.-]+", requirement)[0].lower().replace("_", "-")


def imported_packages():
    for path in [*ROOT.glob("libs/lineway/**/*.py"), *ROOT.glob("services/lineway/**/*.py")]:
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name.partition(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                yield node.module.partition(".")[0]


def test_every_imported_package_is_declared():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [each for name, group in project["optional-dependencies"].items() if name != "dev" for each in group]
    declared, distributions = set(map(normalised, project["dependencies"] + extras)), packages_distributions()
    outside = set(imported_packages()) - sys.stdlib_module_names - {"lineway"}
    assert {name for name in outside if declared.isdisjoint(map(normalised, distributions.get(name, [name])))} == set()
