"""The architecture that docs/design.md describes."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

from triagebot.tasks.registry import TASKS

ROOT = Path(__file__).parent.parent
PACKAGES = ("adapters", "model_store", "triagebot")
# From the top down. A folder imports only from those after it.
FOLDERS = (
    *("cli", "demo", "web", "service", "evaluation", "views", "triage", "tasks"),
    *("ml", "features", "ingest", "storage", "config"),
)
SHARED = {"arrays", "clock", "errors", "formats", "logs", "mapped", "terminal"}
TREES = {
    ".".join(path.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__"): ast.parse(
        path.read_text()
    )
    for package in PACKAGES
    for path in (ROOT / package).rglob("*.py")
}


def imports(node, *, for_types=True):
    """The project's modules that are imported anywhere below this node."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names if alias.name in TREES)
    elif isinstance(node, ast.ImportFrom) and node.module in TREES:
        names = (f"{node.module}.{alias.name}" for alias in node.names)
        yield from (name if name in TREES else node.module for name in names)
    elif for_types or not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, for_types=for_types)


def edges(prefix):
    return [
        (name, other)
        for name, tree in TREES.items()
        if name.startswith(prefix)
        for other in imports(tree)
    ]


@pytest.mark.parametrize("package", ["adapters", "model_store"])
def test_the_lower_packages_stand_alone(package):
    assert {other.split(".")[0] for _, other in edges(package)} == {package}


def test_each_folder_imports_only_from_those_below_it():
    def depth(module):
        part = module.split(".")[1]
        return len(FOLDERS) if part in SHARED else ("__main__", *FOLDERS).index(part) - 1

    inner = [(a, b) for a, b in edges("triagebot.") if b.startswith("triagebot.")]
    assert inner and [(a, b) for a, b in inner if depth(b) < depth(a)] == []


def test_no_files_import_each_other():
    graph = {name: set(imports(tree, for_types=False)) - {name} for name, tree in TREES.items()}
    assert len(list(TopologicalSorter(graph).static_order())) == len(TREES)


@pytest.mark.parametrize("task", TASKS)
def test_only_the_registry_and_its_readers_import_a_task(task):
    folder = f"triagebot.tasks.{task}"
    importers = {name for name, other in edges("triagebot") if other.startswith(folder)}
    allowed = (folder, *(f"triagebot.tasks.{t.name}" for t in TASKS.values() if task in t.reads))
    assert {name for name in importers if not name.startswith(allowed)} == {
        "triagebot.tasks.registry"
    }


def test_every_public_class_has_a_docstring():
    classes = [(name, node) for name, tree in TREES.items() for node in tree.body]
    public = [(m, c) for m, c in classes if isinstance(c, ast.ClassDef) and c.name[0] != "_"]
    assert public and [f"{m}.{c.name}" for m, c in public if not ast.get_docstring(c)] == []
