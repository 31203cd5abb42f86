"""The two places where a command's work is done: in this process, or on a server."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Protocol

from contrasent.cli import options
from contrasent.cli.access import TokenFile, read_token
from contrasent.cli.checkpointing import Checkpointing
from contrasent.cli.flags import Flags
from contrasent.cli.model_flags import ModelFlags
from contrasent.core.materials import FileKind
from contrasent.core.protocols import ModelInfo
from contrasent.core.readout_check import ReadoutCheck
from contrasent.schemas.specs import JobSpec

if TYPE_CHECKING:
    from contrasent.http import scoring
    from contrasent.schemas.results import Results


class Backend(Protocol):
    def default_models(self) -> list[str]: ...

    def prepare(self, cohort: Sequence[str]) -> None:
        """These will be asked one by one, and the flags that say how to load them are for all."""

    def info(self, model: str) -> ModelInfo: ...

    def next_word(self, request: "scoring.ModelPrefixes") -> "scoring.Distributions": ...

    def hidden_states(self, request: "scoring.ModelStatesRequest") -> "scoring.HiddenStates": ...

    def check_readout(self, request: "scoring.ModelReadoutCheckRequest") -> ReadoutCheck: ...

    def upload(self, kind: FileKind, content: bytes) -> str:
        """The hash by which a job can name the file."""

    def run(self, spec: JobSpec, checkpointing: Checkpointing) -> "Results": ...


def _backend(
    *,
    server: options.Server = None,
    token_file: TokenFile = None,
    flags: Annotated[ModelFlags, Flags(ModelFlags)],
) -> Backend:
    if server is None:
        from contrasent.cli.in_process import InProcess

        return InProcess(flags)
    flags.refuse_for_server()
    from contrasent.cli.on_server import OnServer

    return OnServer(server, read_token(token_file))


Where = Annotated[Backend, Flags(_backend)]
