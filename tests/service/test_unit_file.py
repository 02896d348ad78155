import shutil
import subprocess
import sys
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[2] / "deploy" / "triagebot@.service"

pytestmark = pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="needs systemd")


def analyze(*words):
    return subprocess.run(["systemd-analyze", *words], capture_output=True, text=True)


def test_systemd_finds_no_fault(tmp_path):
    # The check wants the program to exist.
    unit = tmp_path / UNIT.name
    unit.write_text(UNIT.read_text().replace("/opt/triagebot/bin/triagebot", sys.executable))
    verified = analyze("verify", unit)
    assert verified.returncode == 0, verified.stderr
    assert "triagebot@" not in verified.stderr  # an unknown setting is only a warning


def test_the_exposure_is_at_most_two():
    rated = analyze("security", "--offline=true", "--threshold=20", UNIT)
    assert rated.returncode == 0, rated.stdout + rated.stderr
