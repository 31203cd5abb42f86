"""contrasent's commands as forks of one process, which alone pays for importing their libraries."""

import multiprocessing
import os
import sys
from contextlib import contextmanager

from contrasent.cli.main import main

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(["tests.support.preloaded"])


@contextmanager
def forked(arguments, cwd, env):
    """Until SIGTERM. What the libraries read as they are imported does not come from `env`."""
    process = _FORKS.Process(target=_run, args=(arguments, cwd, env))
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(30)
        process.kill()


def _run(arguments, cwd, env):
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["contrasent", *arguments]
    main()
