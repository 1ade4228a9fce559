"""A search for a class's name finds one class."""

import ast
from collections import defaultdict

from tests.test_package import PACKAGES, ROOT


def test_no_two_classes_in_the_source_share_a_name():
    places = defaultdict(list)
    for path in sorted(path for package in PACKAGES for path in (ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.ClassDef):
                places[node.name.lstrip("_")].append(f"{path.relative_to(ROOT)}:{node.lineno}")
    assert "Profile" in places
    assert {name: found for name, found in places.items() if len(found) > 1} == {}
