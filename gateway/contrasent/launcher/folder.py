"""The data folder, which is one user's and one stack's."""

import fcntl
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from contrasent.core.errors import StartupError


@contextmanager
def sole_use(data_dir: Path) -> Iterator[None]:
    try:
        _make_private(data_dir)
        lock = (data_dir / "lock").open("a")
    except OSError as error:
        raise StartupError(
            f"cannot keep data in {data_dir}, for you alone: {error.strerror}; "
            "choose another --data-dir"
        ) from error
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            reason = "another stack is using it" if isinstance(error, BlockingIOError) else error
            raise StartupError(
                f"cannot lock {data_dir}: {reason}; choose another --data-dir"
            ) from error
        yield


def _make_private(data_dir: Path) -> None:
    """Not by the umask, which would also close the models that services add to a lab's cache."""
    if data_dir.exists() and data_dir.stat().st_mode & stat.S_ISVTX:  # as /tmp is
        raise StartupError(f"all users share {data_dir}; give --data-dir a folder of its own")
    logs, lock = data_dir / "logs", data_dir / "lock"
    for folder in (data_dir, logs):
        folder.mkdir(0o700, parents=True, exist_ok=True)
        folder.chmod(0o700)
    lock.touch()
    for file in (lock, *logs.glob("*.log*"), *data_dir.glob("broker.sqlite*")):
        file.chmod(0o600)
