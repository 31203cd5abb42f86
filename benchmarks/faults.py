"""The fault test of tests/stack/test_faults.py, with many more kills and freezes."""

import argparse
import subprocess
import sys
from pathlib import Path

TEST = "tests/stack/test_faults.py::test_no_run_is_lost_doubled_or_changed"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=64)
    parser.add_argument("--seed", type=int, default=1)
    given = parser.parse_args()
    flags = ["-qs", f"--faults={given.faults}", f"--fault-seed={given.seed}"]
    command = [sys.executable, "-m", "pytest", TEST, *flags]
    return subprocess.call(command, cwd=Path(__file__).parents[1])


if __name__ == "__main__":
    sys.exit(main())
