"""The file that lays a deployment's models out on machines and devices."""

import socket
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from contrasent.core.devices import DEVICE_NAME
from contrasent.core.errors import InputError
from contrasent.core.protocols import DEFAULT_JUDGE, Family, Precision
from contrasent.gateway import OR_NONE, ForParticipants
from contrasent.http.access import EVERY_ADDRESS, LOOPBACK, is_loopback
from contrasent.io.text import decode, read_bytes
from contrasent.options import DEFAULT_PROPOSER
from contrasent.schema import Input

Device = Annotated[str, Field(pattern=DEVICE_NAME)]
Devices = Annotated[list[Device], BeforeValidator(lambda to: [to] if isinstance(to, str) else to)]
Name = Annotated[str, Field(min_length=1)]


class Reading(Input):
    """How a model is loaded, the same on every machine."""

    family: Family | None = None
    tail: str | None = None
    revision: str | None = None
    precision: Precision = "float32"
    word_end: bool = False
    trust_remote_code: bool = False


class Machine(Input):
    host: str = Field(LOOPBACK, pattern=r"^[\w.:-]+$")
    slots: int | None = Field(None, ge=0, le=256)
    serves: dict[str, Devices] = Field({})
    """For each model, the device of each of its replicas."""
    first_port: int | None = Field(None, ge=1, le=65000)
    """Of its services. By default, any that are free."""


class Config(ForParticipants):
    """The first machine runs the gateway, and serves the models that no machine names."""

    models: list[Name]
    proposer: Annotated[Name | None, OR_NONE] = DEFAULT_PROPOSER
    judge: Annotated[Name | None, OR_NONE] = DEFAULT_JUDGE
    port: int = Field(8000, ge=1, le=65535)
    redis_port: int | None = Field(None, ge=1, le=65535)
    settings: dict[str, Reading] = Field({})
    machines: dict[Annotated[str, Field(pattern=r"^\w[\w.-]*$")], Machine] = Field(
        {"local": Machine()}, min_length=1
    )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.models)) < max(2, len(self.models)):
            raise InputError("models needs at least two models, each named once")
        known = self.names()
        for name in (*self.settings, *(n for one in self.machines.values() for n in one.serves)):
            if name not in known:
                raise InputError(f"{name!r} is none of the models; choose from {', '.join(known)}")
        hosts = [machine.host for machine in self.machines.values()]
        if (len(hosts) > 1 or self.redis_port) and not all(map(is_loopback, hosts)):
            for name, machine in self.machines.items():
                if is_loopback(machine.host) or machine.host in EVERY_ADDRESS:
                    raise InputError(
                        f"the other machines cannot reach {name} at {machine.host}; "
                        "give its name or address on their network as its host"
                    )
        return self

    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, [*self.models, self.proposer, self.judge])))

    def choose_machine(self, name: str | None) -> str:
        """The one named, or the only one, or the one that has this machine's name."""
        if name is None:
            own = socket.gethostname()
            likely = [own, own.partition(".")[0]] if len(self.machines) > 1 else [*self.machines]
            name = next((one for one in likely if one in self.machines), None)
        if name is None or name not in self.machines:
            raise InputError(f"say which machine this is: `machine` {' or '.join(self.machines)}")
        return name

    def require_reachable(self, name: str) -> None:
        """Debian and Ubuntu give a machine's own name an address on loopback."""
        host = self.machines[name].host
        if (len(self.machines) > 1 or self.redis_port) and not is_loopback(host):
            with suppress(OSError):  # binding explains a name that is not known
                if is_loopback(address := socket.gethostbyname(host)):
                    raise InputError(
                        f"on this machine {host} means {address}, which no other can reach; "
                        f"give {name} its IP address as its host, or correct /etc/hosts"
                    )


def read_config(path: Path) -> Config:
    text = decode(read_bytes(path), str(path)).replace("\r\n", "\n").replace("\r", "\n")
    try:
        return Config.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        cause = f"it is not TOML: {error}; text and models' names go in straight quotes"
    except InputError as error:
        cause = str(error)
    except ValidationError as error:
        first = error.errors()[0]
        unknown = first["type"] == "extra_forbidden"
        problem = "there is no such setting here; the manual lists them" if unknown else None
        problem = problem or first["msg"][:1].lower() + first["msg"][1:]
        cause = f"{'.'.join(map(str, first['loc']))}: {problem}"
    raise InputError(f"{path}: {cause}")
