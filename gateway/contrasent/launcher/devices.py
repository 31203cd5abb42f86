"""Choosing the services' devices in a process of its own, so that torch does not stay in `up`."""

import json
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import asdict, replace

from contrasent.core import without_gc
from contrasent.core.devices import AUTO
from contrasent.core.errors import LoadError, StartupError, warn
from contrasent.core.protocols import ModelSettings

_CHOOSE = f"from {__name__} import choose; choose()"
_WARNING = "warning: "


def with_devices(services: Sequence[ModelSettings]) -> list[ModelSettings]:
    """All at once, since services that chose for themselves would all take the same GPU."""
    if all(one.device != AUTO for one in services):
        return list(services)
    asked = json.dumps(list(map(asdict, services)))
    command = [sys.executable, "-P", "-c", _CHOOSE]
    done = subprocess.run(command, input=asked, capture_output=True, text=True)
    told = done.stderr.splitlines()
    if done.returncode:
        cause = told[-1] if told else f"status {done.returncode}"
        raise StartupError(f"torch could not look for GPUs ({cause}); mend it, or name a `device`")
    warn(*(line.removeprefix(_WARNING) for line in told if line.startswith(_WARNING)))
    devices = done.stdout.split()[-len(services) :]  # a model's own code may print too
    return [replace(one, device=device) for one, device in zip(services, devices, strict=True)]


def choose() -> None:
    with without_gc():
        from contrasent.models.placing import place

    for one in place([ModelSettings(**fields) for fields in json.load(sys.stdin)], _weigh):
        print(one.device)


def _weigh(settings: ModelSettings) -> int:
    from contrasent.models.loading import weigh  # which takes seconds, and only GPUs call for

    try:
        return weigh(settings)
    except LoadError:  # its service will say why
        return 0
