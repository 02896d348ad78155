"""The networks work where no memory may become executable, as under the systemd unit."""

import subprocess
import sys
from pathlib import Path

import pytest

# PR_SET_MDWE is the kernel's own form of MemoryDenyWriteExecute. It came with Linux 6.3.
SANDBOX = """
import ctypes
assert ctypes.CDLL(None).prctl(65, *map(ctypes.c_ulong, (1, 0, 0, 0))) == 0
import numpy as np
"""
MSDBT = """
from triagebot.tasks.fixers.msdbt.network import Network
from triagebot.tasks.fixers.msdbt.presets import PRESETS
preset = PRESETS["small"]
network = Network(preset, np.ones((5, preset.width), np.float32), 2)
sequences = np.ones((2, preset.tokens + preset.community), np.int64)
"""
SIAMESE = """
from triagebot.tasks.duplicates.d_bbas.network import Tower, learn
tokens = np.ones((2, 24, 16), np.float32)
"""
USES = {
    "msdbt trains": MSDBT + "network.learn(sequences, np.arange(2), np.arange(2))",
    "msdbt answers": MSDBT + "network.probabilities(sequences)",
    "siamese trains": SIAMESE + "learn(tokens, np.array([[0, 1]]), np.ones(1), 1)",
    "siamese answers": SIAMESE + "Tower(16).eval().requires_grad_(False).vector(tokens[0])",
}


def sandboxed(code):
    """Each in a new process, so that one network's settings cannot cure another."""
    command = [sys.executable, "-c", SANDBOX + code]
    return subprocess.run(command, capture_output=True, text=True, cwd=Path(__file__).parents[2])


@pytest.fixture(scope="module", autouse=True)
def needs_the_sandbox():
    if sandboxed("").returncode:
        pytest.skip("needs Linux 6.3 or newer")


def test_the_sandbox_refuses_generated_code():
    ran = sandboxed("import mmap; mmap.mmap(-1, 1, prot=mmap.PROT_WRITE | mmap.PROT_EXEC)")
    assert "PermissionError" in ran.stderr


@pytest.mark.parametrize("use", USES)
def test_a_network_works_in_the_sandbox(use):
    ran = sandboxed(USES[use])
    assert ran.returncode == 0, ran.stderr
