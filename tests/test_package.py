"""What an install holds, and what programs may rely on."""

import subprocess
import sys
import zipfile
from pathlib import Path

import onlinemt

ROOT = Path(__file__).parents[1]
PACKAGES = "onlinemt", "streams", "agents", "simulator", "catstream"


def test_the_wheel_holds_every_file_of_the_packages(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--wheel", "-o", tmp_path, ROOT], check=True)
    paths = (path for package in PACKAGES for path in (ROOT / package).rglob("*"))
    wanted = {
        str(p.relative_to(ROOT)) for p in paths if p.is_file() and "__pycache__" not in p.parts
    }
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if "dist-info" not in name} == wanted


def test_the_manual_names_the_whole_public_interface():
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in onlinemt.__all__ if f"`{name}" not in page] == []
