"""Loading a model by its Hugging Face name, from a local folder, or through a plug-in."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto
from transformers.utils.hub import cached_file

from contrasent.core import parts
from contrasent.core.errors import ContrasentError, ModelError, one_line
from contrasent.core.protocols import Family, ModelSettings, WordModel
from contrasent.models.devices import find_device, find_dtype
from contrasent.models.model import LanguageModel
from contrasent.models.network import NetworkModel
from contrasent.models.plugged import PluggedModel
from contrasent.models.readouts.base import Readout
from contrasent.models.readouts.causal import CausalReadout
from contrasent.models.readouts.masked import MaskedReadout
from contrasent.models.readouts.span import SpanReadout
from contrasent.models.speller import Speller

_LOADERS: dict[Family, Any] = {
    "causal": transformers.AutoModelForCausalLM,
    "masked": transformers.AutoModelForMaskedLM,
    "span": transformers.AutoModelForSeq2SeqLM,
}
_MODEL_FILES = (
    "*.safetensors",
    "pytorch_model*.bin",
    "*.json",
    "*.model",
    "merges.txt",
    "vocab.txt",
)
_CODE_FILES = ("*.py",)


def load_models(
    wanted: Sequence[ModelSettings], *, progress_bars: bool = False
) -> list[LanguageModel]:
    """Load in the precision asked for, whatever the weights are stored in.

    Every name and device is checked first, so that a mistake in the last costs no download.
    """
    transformers.logging.set_verbosity_error()
    if not progress_bars:
        transformers.logging.disable_progress_bar()
    devices = [find_device(settings.device) for settings in wanted]
    sources = {}
    for settings in wanted:
        with _loading(settings.name):
            if _plug_in(settings) is None:
                sources[settings] = _locate(settings)
    models: list[LanguageModel] = []
    for settings, device in zip(wanted, devices, strict=True):
        name, cache_bytes = settings.name, settings.cache_megabytes * 2**20
        with _loading(name):
            if (make := _plug_in(settings)) is not None:
                model = make(name.partition(":")[2], str(device))
                models.append(PluggedModel(name, str(device), model, cache_bytes))
            else:
                source, revision = sources[settings]
                readout = _readout(settings, source, device)
                word_end = settings.word_end and readout.family == "causal"
                models.append(NetworkModel(name, revision, readout, word_end, cache_bytes))
        if settings.precision == "half" and device.type == "cpu":
            models[-1].warn(
                f"{name} stays in float32, since half precision is slower on most CPUs; "
                "choose a GPU with --device, or force it with --precision bfloat16"
            )
    return models


def _plug_in(settings: ModelSettings) -> Callable[[str, str], WordModel] | None:
    """A plugged-in model is named PLUGIN:ARGUMENT. No name on the hub has a colon."""
    plug_in, colon, _ = settings.name.partition(":")
    if not colon or Path(settings.name).expanduser().is_dir():
        return None
    parts.require_parts([("model", plug_in)])
    if (settings.family, settings.tail, settings.revision) != (None,) * 3:
        raise ModelError("a plug-in reads itself; drop --family, --tail and --revision")
    if settings.precision != "float32":
        raise ModelError(
            f"a plug-in chooses its own precision; add --precision {settings.name}=float32, "
            f"or drop --precision {settings.precision}"
        )
    make: Callable[[str, str], WordModel] = parts.load("model", plug_in)
    return make


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        yield
    except ContrasentError as error:
        raise ModelError(f"cannot load {name}: {error}") from error
    except Exception as error:  # the hub, the file formats and torch each have their own
        if "trust_remote_code" in str(error):
            raise ModelError(
                f"cannot load {name}: it comes with code of its own, which would run as you; "
                "read that code and, if you trust it, add --trust-remote-code and a --revision"
            ) from error
        if isinstance(error, UnpicklingError):
            raise ModelError(
                f"cannot load {name}: its weights are damaged, or are a pickle that holds more "
                "than tensors, which is never run; get them as safetensors"
            ) from error
        raise ModelError(
            f"cannot load {name}: {one_line(error)}; check that its files are whole, "
            "and that transformers or its plug-in supports it"
        ) from error


def detect_family(config: Any) -> Family:
    """By the heads that the architecture has and, if it has both, by whether it decodes."""
    if config.is_encoder_decoder:
        return "span"
    masked = modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES.get(config.model_type)
    causal = modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES.get(config.model_type)
    if not (masked or causal):
        masked, causal = _has_own_code(config, "masked"), _has_own_code(config, "causal")
    if masked and causal:
        decodes = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
        return "causal" if decodes else "masked"
    if masked or causal:
        return "masked" if masked else "causal"
    raise ModelError(
        f"its architecture, {config.model_type}, is not a causal, masked or span language model"
    )


def _has_own_code(config: Any, family: Family) -> Any:
    return getattr(config, "auto_map", {}).get(_LOADERS[family].__name__)


def _locate(settings: ModelSettings) -> tuple[dict[str, Any], str]:
    """The arguments of `from_pretrained`, and the revision that they load."""
    folder = Path(settings.name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ModelError("the folder has no config.json; name one that save_pretrained wrote")
        if settings.revision is not None:
            raise ModelError("a local folder has no revisions; drop --revision")
        patterns = (*_MODEL_FILES, *(_CODE_FILES if settings.trust_remote_code else ()))
        return {"pretrained_model_name_or_path": folder}, _folder_digest(folder, patterns)
    try:
        config_file = cached_file(settings.name, "config.json", revision=settings.revision)
    except (OSError, ValueError) as error:
        raise ModelError(
            "it is no local folder, and the Hugging Face hub gave no such model; check the name, "
            f"the revision, the network and, for a gated model, HF_TOKEN ({one_line(error)[:200]})"
        ) from error
    commit = Path(str(config_file)).parent.name  # the cache keeps a folder per commit
    return {"pretrained_model_name_or_path": settings.name, "revision": commit}, commit


def _folder_digest(folder: Path, patterns: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _readout(settings: ModelSettings, source: dict[str, Any], device: torch.device) -> Readout:
    source = source | {"trust_remote_code": settings.trust_remote_code}
    config = transformers.AutoConfig.from_pretrained(**source)
    family = settings.family or detect_family(config)
    if type(config) not in _LOADERS[family]._model_mapping and not _has_own_code(config, family):
        raise ModelError(
            f"a {config.model_type} model cannot be read as {family}; drop or change --family"
        )
    if settings.tail is not None and family != "masked":
        raise ModelError(
            f"it is a {family} model, and only masked ones have a tail; "
            "drop --tail, or give it to one model as MODEL=TEXT"
        )
    if hasattr(config, "is_decoder") and not config.is_encoder_decoder:
        config.is_decoder = family == "causal"

    # Given the type, transformers keeps in float32 the modules that would overflow, such as T5's
    # feed-forward outputs in float16. Casting the loaded network would not.
    network, report = _LOADERS[family].from_pretrained(
        **source,
        config=config,
        dtype=find_dtype(settings.precision, device),
        weights_only=True,  # so that an older .bin file can hold tensors, and no code
        output_loading_info=True,
    )
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"its weights lack {len(missing)} tensors of a {family} language model, such as "
            f"{missing[0]}, which would be random; choose a model saved with its language head"
        )
    network.to(device).eval().requires_grad_(False)

    tokenizer = transformers.AutoTokenizer.from_pretrained(**source)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError("it has no tokenizer files; save the tokenizer beside the weights")
    speller = Speller(tokenizer)
    batch_pieces = settings.batch_pieces or (1024 if device.type == "cpu" else 4096)
    if family == "masked":
        return MaskedReadout(network, speller, batch_pieces, settings.tail)
    return (CausalReadout if family == "causal" else SpanReadout)(network, speller, batch_pieces)
