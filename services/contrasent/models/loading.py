"""Loading a model by its Hugging Face name, from a local folder, or through a plug-in."""

import gc
import hashlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from pickle import UnpicklingError
from typing import Any

import torch
import transformers
from transformers.models.auto import modeling_auto
from transformers.utils.hub import cached_file

from contrasent.core import parts
from contrasent.core.devices import AUTO, gpus_of
from contrasent.core.errors import ContrasentError, LoadError, ModelError, one_line, say
from contrasent.core.protocols import Family, ModelSettings
from contrasent.core.sentence import parse_all
from contrasent.models import spreading
from contrasent.models.causal import CausalReadout
from contrasent.models.checking import better_tail
from contrasent.models.decoder import SpanReadout
from contrasent.models.devices import NotFiniteError, is_full
from contrasent.models.judge import is_like_default
from contrasent.models.masked import MaskedReadout
from contrasent.models.model import LanguageModel, PluggedModel
from contrasent.models.network import NetworkModel
from contrasent.models.placing import find_device, place
from contrasent.models.products import compute_in_float32, multiply_by_onednn
from contrasent.models.speller import Speller

_WEIGHT_FILES = ("*.safetensors", "pytorch_model*.bin")
_MODEL_FILES = (*_WEIGHT_FILES, "*.json", "*.model", "merges.txt", "vocab.txt")
_READOUTS = {kind.family: kind for kind in (CausalReadout, MaskedReadout, SpanReadout)}
_LOADERS: dict[Family, Any] = {
    "causal": transformers.AutoModelForCausalLM,
    "masked": transformers.AutoModelForMaskedLM,
    "span": transformers.AutoModelForSeq2SeqLM,
}

_TRIAL = "In 1905, Dr. Ames (who was 42) asked: why is the night so dark?"

_Maker = Callable[[ModelSettings], LanguageModel]


def load_models(wanted: list[ModelSettings], *, progress_bars: bool = False) -> list[LanguageModel]:
    """Load in the precision asked for, whatever the weights are stored in.

    Every name and device is checked first, so that a mistake in the last costs no download.
    """
    transformers.logging.set_verbosity_error()
    if not progress_bars:
        transformers.logging.disable_progress_bar()
    wanted = [replace(settings, device=find_device(settings.device)) for settings in wanted]
    makers = []
    for settings in wanted:
        with _loading(settings):
            makers.append(_plug_in(settings) or _locate(settings))
    models = []
    for asked, settings, make in zip(wanted, place(wanted, weigh), makers, strict=True):
        if gpus_of(settings.device):
            # It plans anew for each shape, and hardly two passes have the same.
            torch.backends.cuda.enable_cudnn_sdp(False)
            if asked.device == AUTO:
                say(f"Loading {settings.name} on {settings.device}.")
        with _loading(settings):
            models.append(make(settings))
    return models


def weigh(settings: ModelSettings) -> int:
    """The bytes of its weights on a GPU, from its configuration alone. A plug-in's are unknown."""
    if _is_plugged_in(settings.name):
        return 0
    with _loading(settings):
        config, family = _configuration(settings, _source(settings, settings.revision))
        return spreading.bytes_of(_outline(settings, config, family))


def _is_plugged_in(name: str) -> bool:
    """Such a model is named PLUGIN:ARGUMENT. No name on the hub has a colon."""
    return ":" in name and not Path(name).expanduser().is_dir()


def _plug_in(settings: ModelSettings) -> _Maker | None:
    if not _is_plugged_in(settings.name):
        return None
    plug_in, _, argument = settings.name.partition(":")
    parts.require_parts([("model", plug_in)])
    if (settings.family, settings.tail, settings.revision) != (None,) * 3:
        raise ModelError("a plug-in reads itself; drop `family`, `tail` and `revision`")
    if settings.precision != "float32":
        raise ModelError(
            "a plug-in chooses its own precision; "
            f'add `precision="{settings.name}=float32"`, or drop `precision="{settings.precision}"`'
        )
    if len(gpus_of(settings.device)) > 1:
        raise ModelError("a plug-in cannot be spread over GPUs; give it one as its `device`")
    make, cache_bytes = parts.load("model", plug_in), settings.cache_megabytes * 2**20
    return lambda on: PluggedModel(on.name, on.device, make(argument, on.device), cache_bytes)


def _locate(settings: ModelSettings) -> _Maker:
    """Finds which revision a local folder or the hub holds, without fetching the weights."""
    folder = Path(settings.name).expanduser()
    if folder.is_dir():
        if not (folder / "config.json").is_file():
            raise ModelError("the folder has no config.json; name one that save_pretrained wrote")
        if settings.revision is not None:
            raise ModelError("a local folder has no revisions; drop `revision`")
        patterns = (*_MODEL_FILES, "*.py") if settings.trust_remote_code else _MODEL_FILES
        return partial(_load, revision=_folder_digest(folder, patterns))
    try:
        config_file = cached_file(settings.name, "config.json", revision=settings.revision)
    except (OSError, ValueError) as error:
        raise ModelError(
            "it is no local folder, and the Hugging Face hub gave no such model; check the name, "
            f"the revision, the network and, for a gated model, HF_TOKEN ({one_line(error)[:200]})"
        ) from error
    commit = Path(str(config_file)).parent.name  # the cache keeps a folder per commit
    return partial(_load, revision=commit)


def _folder_digest(folder: Path, patterns: Sequence[str]) -> str:
    digest = hashlib.sha256()
    for path in sorted({path for pattern in patterns for path in folder.glob(pattern)}):
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return f"sha256:{digest.hexdigest()}"


def _source(settings: ModelSettings, revision: str | None) -> dict[str, Any]:
    """As `from_pretrained` takes it."""
    folder = Path(settings.name).expanduser()
    return {
        "pretrained_model_name_or_path": folder if folder.is_dir() else settings.name,
        "trust_remote_code": settings.trust_remote_code,
        **({} if folder.is_dir() else {"revision": revision}),
    }


def _load(settings: ModelSettings, revision: str) -> LanguageModel:
    """`half` is float16 where that works, since it has three bits more than bfloat16."""
    if settings.precision != "half":
        return _assemble(settings, revision)
    if settings.device == "cpu":
        model = _assemble(replace(settings, precision="float32"), revision)
        model.warn(
            f"{settings.name} stays in float32, since half precision is slower on most CPUs; "
            'choose a GPU with `device`, or force it with `precision="bfloat16"`'
        )
        return model
    with suppress(NotFiniteError):
        return _assemble(replace(settings, precision="float16"), revision)
    gc.collect()  # or both would be on the device
    model = _assemble(replace(settings, precision="bfloat16"), revision)
    model.warn(
        f"{settings.name} overflows in float16, so it is in bfloat16, which is less exact; "
        'for exact scores, choose `precision="float32"`'
    )
    return model


def _assemble(settings: ModelSettings, revision: str) -> LanguageModel:
    arguments = _source(settings, revision)
    config, family = _configuration(settings, arguments)
    network = _load_network(settings, arguments, config, family)
    tokenizer = transformers.AutoTokenizer.from_pretrained(**arguments)
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise ModelError("it has no tokenizer files; save the tokenizer beside the weights")
    readout = _READOUTS[family](settings, network, Speller(tokenizer))
    if isinstance(readout, MaskedReadout) and readout.is_guess:
        readout = readout.with_tail(better_tail(NetworkModel(readout, revision)))
    word_end = settings.word_end and family == "causal"
    model = NetworkModel(readout, revision, word_end, settings.cache_megabytes * 2**20)
    if settings.precision == "float16":
        model.word_log_probs(parse_all([_TRIAL]))  # most networks that overflow do so on any text
    return model


def _configuration(settings: ModelSettings, arguments: dict[str, Any]) -> tuple[Any, Family]:
    config = transformers.AutoConfig.from_pretrained(**arguments)
    family = settings.family or _detect_family(config)
    if type(config) not in _LOADERS[family]._model_mapping and not _has_own_code(config, family):
        raise ModelError(
            f"a {config.model_type} model cannot be read as {family}; drop or change `family`"
        )
    if settings.tail is not None and family != "masked":
        raise ModelError(
            f"it is a {family} model, and only masked ones have a tail; "
            "drop `tail`, or give it to one model as MODEL=TEXT"
        )
    if hasattr(config, "is_decoder") and not config.is_encoder_decoder:
        config.is_decoder = family == "causal"
    return config, family


def _outline(settings: ModelSettings, config: Any, family: Family) -> Any:
    """The network without its weights."""
    dtype = torch.float32 if settings.precision == "float32" else torch.float16
    with torch.device("meta"):
        return _LOADERS[family].from_config(
            deepcopy(config), dtype=dtype, trust_remote_code=settings.trust_remote_code
        )


def _load_network(
    settings: ModelSettings, arguments: dict[str, Any], config: Any, family: Family
) -> Any:
    dtype, gpus = getattr(torch, settings.precision), gpus_of(settings.device)
    # On a GPU, widening every weight in every pass would take longer than the products.
    compact = not gpus and is_like_default(config)
    compact = compact and (config.dtype, dtype) == (torch.bfloat16, torch.float32)

    def load() -> Any:
        places: Any = settings.device
        if len(gpus) > 1:
            places = spreading.device_map(_outline(settings, config, family), gpus)
        return _LOADERS[family].from_pretrained(
            **arguments,
            config=config,
            # Given the type, transformers keeps in float32 the modules that would overflow, such
            # as T5's feed-forward outputs in float16. Casting the loaded network would not.
            dtype=torch.bfloat16 if compact else dtype,
            device_map=places,
            use_kernels=False,  # or on a GPU it fetches compiled layers from the hub, and runs them
            weights_only=True,  # so that an older .bin file can hold tensors, and no code
            output_loading_info=True,
        )

    network, report = load()
    # DeBERTa has two kinds of head, and its makers' configurations do not say which is theirs.
    if report["missing_keys"] and hasattr(config, "legacy"):
        config.legacy = not config.legacy
        del network
        network, report = load()
    if missing := sorted(report["missing_keys"]):
        raise ModelError(
            f"its weights lack {len(missing)} tensors of a {family} language model, such as "
            f"{missing[0]}, which would be random; choose a model saved with its language head"
        )
    network.eval().requires_grad_(False)
    if len(gpus) > 1:
        spreading.answer_on_first(network)
    if compact:
        compute_in_float32(network)
    multiply_by_onednn(network)
    return network


def _detect_family(config: Any) -> Family:
    """By the heads that the architecture has and, if it has both, by whether it decodes."""
    if config.is_encoder_decoder:
        return "span"
    masked = config.model_type in modeling_auto.MODEL_FOR_MASKED_LM_MAPPING_NAMES
    causal = config.model_type in modeling_auto.MODEL_FOR_CAUSAL_LM_MAPPING_NAMES
    if not (masked or causal):
        masked, causal = _has_own_code(config, "masked"), _has_own_code(config, "causal")
    if not (masked or causal):
        raise ModelError(
            f"its architecture, {config.model_type}, is not a causal, masked or span language model"
        )
    decodes = getattr(config, "is_decoder", False) or getattr(config, "causal", False)
    return "causal" if causal and (decodes or not masked) else "masked"


def _has_own_code(config: Any, family: Family) -> bool:
    return _LOADERS[family].__name__ in getattr(config, "auto_map", {})


@contextmanager
def _loading(settings: ModelSettings) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the hub, the file formats and torch each have their own
        raise LoadError(settings.name, _cause(error, settings.device)) from error


def _cause(error: Exception, device: str) -> str:
    if isinstance(error, ContrasentError):
        return str(error)
    if is_full(error):
        smaller = 'choose `precision="half"`, several GPUs as in `device="cuda:0+1"`, or the CPU'
        remedy = "choose a smaller model" if device == "cpu" else smaller
        return f"device {device} has too little free memory for it; free some, or {remedy}"
    if isinstance(error, torch.AcceleratorError):
        return f"device {device} failed ({one_line(error)[:200]}); check it, or choose another"
    if "trust_remote_code" in str(error):
        return (
            "it comes with code of its own, which would run as you; "
            "read that code and, if you trust it, add `trust_remote_code=True` and a `revision`"
        )
    if isinstance(error, UnpicklingError):
        return (
            "its weights are damaged, or are a pickle that holds more than tensors, "
            "which is never run; get them as safetensors"
        )
    return (
        f"{one_line(error)}; check that its files are whole, "
        "and that transformers or its plug-in supports it"
    )
