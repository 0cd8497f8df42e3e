"""Each part of the package imports only from those that docs/architecture.md lists above it."""

import re

import pytest

from support.commands import PROJECT

PACKAGE = PROJECT / "exporter/landwatch"
LAYERS = re.findall(r"^\| `(\w+)` \|", (PROJECT / "docs/architecture.md").read_text(), re.MULTILINE)


def test_every_part_is_listed():
    packages = {each.parent.name for each in PACKAGE.glob("*/__init__.py")}
    assert set(LAYERS) == packages | {each.stem for each in PACKAGE.glob("[a-z]*.py")}


@pytest.mark.parametrize("layer", LAYERS)
def test_imports(layer):
    allowed = {layer, *LAYERS[: 2 if layer == "checks" else LAYERS.index(layer)]}
    for module in [*(PACKAGE / layer).rglob("*.py"), *PACKAGE.glob(f"{layer}.py")]:
        used = re.findall(r"^\s*(?:from|import) landwatch\.(\w+)", module.read_text(), re.MULTILINE)
        assert set(used) <= allowed, module
