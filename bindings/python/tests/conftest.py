"""The tests need the package installed, and the built binary in `UTTT` (target/release/uttt)."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
UTTT = os.environ.get("UTTT", ROOT / "target/release/uttt")

# A background job starts with Ctrl-C ignored, and Python then leaves it so.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def binary(tmp_path):
    """Runs the binary in the test's folder, and returns its output."""
    return lambda *args: (
        subprocess.run([UTTT, *args], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    )


@pytest.fixture
def data():
    return ROOT / "tests/data"
