"""The flags that several commands share, so that each means the same everywhere."""

from pathlib import Path
from typing import Annotated, Any

import typer

from contrasent.core.errors import InputError
from contrasent.schema import Input
from contrasent.schemas.specs import SynthesizeSpec


def spec_option(field: str, metavar: str | None = None, spec: type[Input] = SynthesizeSpec) -> Any:
    """The flag for a field of the job spec, which has its help and its default."""
    info = spec.model_fields[field]
    shown = ",".join(map(str, info.default)) if isinstance(info.default, list) else info.default
    default = "" if info.is_required() or shown in (None, "") else f" [default: {shown}]"
    return typer.Option(
        help=" ".join(f"{info.description}{default}".split()), metavar=metavar, show_default=False
    )


def split_list(values: list[str], flag: str) -> list[str]:
    """The items of a flag that is written as A,B, or repeated."""
    text = ",".join(values)
    items = [item.strip() for item in text.split(",")]
    if not all(items):
        raise InputError(f"{flag} has an empty item in {text!r}; write it as A,B")
    return items


Sentences = Annotated[list[str] | None, typer.Argument(metavar="TEXT", help="Each in quotes.")]
InputFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--input",
        metavar="FILE",
        help="Text, CSV, TSV, xlsx or JSON Lines; - is standard input. Other columns are kept.",
    ),
]
Model = Annotated[
    str,
    typer.Option(metavar="NAME", help="A Hugging Face name, a local folder or PLUGIN:ARGUMENT."),
]
Models = Annotated[
    list[str] | None,
    typer.Option(
        metavar="A,B",
        help="The models to compare: Hugging Face names, local folders or PLUGIN:ARGUMENT. "
        "With --server, the deployment's own by default.",
    ),
]
Weights = Annotated[list[str] | None, spec_option("weights", "X,Y")]
Maps = Annotated[
    list[Path] | None,
    typer.Option(
        "--map", metavar="FILE", help="A map that `encode` saved. Repeat it for each model."
    ),
]
VocabularySize = Annotated[int | None, spec_option("vocabulary_size", "V")]
VocabularyFile = Annotated[
    Path | None,
    typer.Option(
        metavar="FILE",
        help="Use these words, in their order and spelling: one a line, or a table's column.",
    ),
]
Server = Annotated[
    str | None,
    typer.Option(
        metavar="URL",
        envvar="CONTRASENT_SERVER",
        help="Submit to this gateway, instead of loading the models here.",
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON document, not a table.")]
OutputFile = Annotated[
    Path | None, typer.Option(metavar="FILE.json", help="Also write the JSON document here.")
]


def _per_model(metavar: str, text: str) -> Any:
    return typer.Option(metavar=f"[MODEL=]{metavar}", help=text)


Device = Annotated[
    list[str] | None,
    _per_model("DEVICE", "cpu, cuda:N or mps. By default cpu, but `up` uses the GPUs."),
]
Family = Annotated[
    list[str] | None, _per_model("FAMILY", "causal, masked or span. Detected by default.")
]
Tail = Annotated[
    list[str] | None, _per_model("TEXT", "What follows a masked model's mask, as in '[MASK] .'")
]
Revision = Annotated[list[str] | None, _per_model("REV", "A branch, tag or commit on the hub.")]
PRECISION_HELP = (
    "float32 (the default), half (the 16-bit type that the GPU has), bfloat16 or float16. "
    "Only float32 gives exact, repeatable scores."
)
Precision = Annotated[list[str] | None, _per_model("TYPE", PRECISION_HELP)]
WordEnd = Annotated[
    bool,
    typer.Option(
        "--word-end", help="Count the probability that the word ends, in causal models. Slow."
    ),
]
TrustRemoteCode = Annotated[
    bool,
    typer.Option(
        "--trust-remote-code", help="Run the Python code that comes with a model. Read it first."
    ),
]

Host = Annotated[str, typer.Option(metavar="ADDRESS", help="The address to listen on.")]
Port = Annotated[int, typer.Option(min=1, max=65535, metavar="PORT", help="The port to listen on.")]

# A slot has one request a model in flight, and none while it thinks, so one leaves a GPU idle.
GPU_SLOTS = 4


def slots_option(advice: str, envvar: str | None = None) -> Any:
    text = f"How many slices a worker runs at once. {advice}"
    return typer.Option(min=1, max=256, metavar="N", envvar=envvar, help=text)
