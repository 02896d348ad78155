import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


def imported_packages(package):
    for path in (ROOT / package).rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from (alias.name.split(".")[0] for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and node.module:
                yield node.module.split(".")[0]


@pytest.mark.parametrize(
    ("package", "allowed"),
    [("adapters", set()), ("model_store", set()), ("triagebot", {"adapters", "model_store"})],
)
def test_imports_point_one_way(package, allowed):
    others = {"adapters", "model_store", "triagebot"} - {package}
    assert set(imported_packages(package)) & others == allowed
