"""From a whole deployment to what one machine runs."""

import subprocess
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from contrasent.cli.options import GPU_SLOTS
from contrasent.core.errors import InputError
from contrasent.core.protocols import ModelSettings
from contrasent.http.access import LOOPBACK, MAKE_TOKEN, TOKEN_VARIABLE
from contrasent.launcher.config import AUTO, Config, Reading
from contrasent.launcher.layout import Layout

_REDIS_PORT = 6379
_LIST_GPUS = """
from contrasent.cli.startup import lasting
with lasting():
    from contrasent.models.devices import gpus
print(*gpus())
"""


def plan(config: Config, name: str, data_dir: Path, token: str | None) -> Layout:
    head, *others = config.machines.values()
    machine = config.machines[name]
    is_head = machine is head
    unplaced = {
        model: [AUTO]
        for model in config.names()
        if not any(model in one.serves for one in config.machines.values())
    }
    serves = (unplaced if is_head else {}) | machine.serves
    services = spread(
        [
            ModelSettings(model, device, **dict(config.settings.get(model, Reading())))
            for model in config.names()
            for device in serves.get(model, ())
        ]
    )
    slots = machine.slots
    if slots is None:
        slots = _slots(config, services) if is_head else 0
    redis_port = config.redis_port or (_REDIS_PORT if any(one.slots for one in others) else None)
    if redis_port and token is None:
        raise InputError(
            "other workers reach this Redis with the token as its password, so it needs a token; "
            f"set {TOKEN_VARIABLE} or give --token-file, and make one with: {MAKE_TOKEN}"
        )
    proposer, judge = config.helpers()
    return Layout(
        models=services,
        cohort=config.models,
        proposer=proposer,
        judge=judge,
        # The folder may be one that all the machines share.
        data_dir=data_dir if is_head else data_dir / "machines" / name,
        slots=slots,
        host=machine.host if others or redis_port else LOOPBACK,
        first_port=machine.first_port,
        gateway=(head.host, config.port),
        is_head=is_head,
        redis_port=redis_port,
        token=token,
    )


def spread(services: Sequence[ModelSettings]) -> list[ModelSettings]:
    """Each that has no device gets the GPU with the fewest replicas of its model, then of all."""
    devices = (find_gpus() if any(one.device == AUTO for one in services) else []) or ["cpu"]
    taken = [(one.name, "cuda:0" if one.device == "cuda" else one.device) for one in services]
    placed = []
    for service in services:
        if service.device == AUTO:
            twins, load = Counter(taken), Counter(device for _, device in taken)
            device = min(devices, key=lambda one: (twins[service.name, one], load[one]))
            taken.append((service.name, device))
            service = replace(service, device=device)
        placed.append(service)
    return placed


def find_gpus() -> list[str]:
    """In a process of its own, so that torch does not stay in this one's memory for days."""
    command = [sys.executable, "-P", "-c", _LIST_GPUS]
    return subprocess.run(command, capture_output=True, text=True).stdout.split()


def _slots(config: Config, local: Sequence[ModelSettings]) -> int:
    """Enough for the model that has the most replicas. Another machine's `auto` counts as a GPU."""
    _, *others = config.machines.values()
    replicas = [(one.name, one.device) for one in local]
    replicas += [(n, d) for one in others for n, devices in one.serves.items() for d in devices]
    wanted: Counter[str] = Counter()
    for model, device in replicas:
        wanted[model] += 1 if device == "cpu" else GPU_SLOTS
    return min(256, max(wanted.values(), default=1))
