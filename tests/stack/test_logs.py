"""What becomes of the output of `up`'s children."""

import sys

import pytest

from contrasent.core.errors import StartupError
from contrasent.http.access import LOOPBACK, free_port
from contrasent.launcher.supervisor import Process, Supervisor

TALKER = "print('a line of the log\\n' * 100_000); raise SystemExit('error: its last words')"


def run_talker(logs):
    talker = Process("it", "talker", [sys.executable, "-c", TALKER], (LOOPBACK, free_port()))
    with Supervisor(logs) as supervisor, pytest.raises(StartupError, match="its last words"):
        supervisor.start([talker], stop_turn=1)


def test_a_log_keeps_its_newest_lines_within_a_bound(tmp_path, monkeypatch):
    monkeypatch.setattr("contrasent.launcher.supervisor.LOG_BYTES", 100_000)
    run_talker(tmp_path)
    older_first = sorted(tmp_path.iterdir(), reverse=True)
    kept = "".join(file.read_text() for file in older_first)
    assert 100_000 <= len(kept) < 300_000
    assert "its last words" in kept[-100:]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /dev/full")
def test_a_full_disk_neither_stops_a_child_nor_hides_why_it_ended(tmp_path):
    (tmp_path / "talker.log").symlink_to("/dev/full")
    run_talker(tmp_path)
