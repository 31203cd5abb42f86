"""Every public method on pretended GPUs, which refuse a tensor that is in the wrong place."""

import dataclasses
import shutil

import numpy as np
import pytest
import torch
import transformers

from contrasent.core.dreaming import Neuron, Offer, Restyling, Stride, Style
from contrasent.core.errors import LoadError
from contrasent.core.protocols import Blank, Cue, Excerpt, WordReadout
from contrasent.core.sentence import Gap, parse_all
from contrasent.core.vocabulary import most_frequent
from tests.support import gpus, tiny

TEXTS = ["It is late.", "The mugwumps left early."]
SENTENCES, PREFIXES = parse_all(TEXTS), ["", "It", "It is a"]
WORDS = most_frequent(300)
GAP = Gap("It is", "late.", replaces="so")
TARGETS = [Neuron(2, 3, "mlp"), Restyling(TEXTS[0], Style("Thou art late.\nGet thee gone."))]
FAMILIES = ["llama", "bert", "t5"]


def answers(model):
    family, dreamer = model.info().family, model.dreamer()
    readouts = {"causal": ["uncorrected"], "masked": ["pll", "chain"]}.get(family, [])
    found = {
        "check": model.check(SENTENCES, WORDS),
        "exact": model.next_word(PREFIXES, WORDS),
        "complete": model.complete([Blank("It is", ("late", "mugwumpish"))], [1, 2]),
        "read on": model.read_on([Excerpt(TEXTS[1], 1)], WordReadout()),
        "states": [model.hidden_states(SENTENCES, [1, 2], how) for how in ("last", "mean")],
        "words": [
            model.word_log_probs(SENTENCES, WordReadout(name, orders=2))
            for name in ("left-to-right", *readouts)
        ],
        "measure": [dreamer.measure(target, TEXTS) for target in TARGETS],
        "promise": [dreamer.promise(one, [Offer(GAP, ("so", "far too"))]) for one in TARGETS],
    }
    if family == "causal":
        cues = [Cue("", beginning, ("late", ".")) for beginning in ("It", "It is")]
        found["continuations"] = [model.continuations([cue], 3) for cue in cues]
        found["fitness"] = model.fitness(SENTENCES)
    if family == "masked":
        gaps = [GAP, dataclasses.replace(GAP, width=2)]
        found["propose"] = [model.propose(gaps, 2), *(model.propose([GAP], 2, n) for n in (0, 2))]
        stride = Stride(TEXTS[0], 1, 0.01, True, noise=0)
        found["ascend"] = [dreamer.ascend(target, stride) for target in TARGETS]
    return found


def near(leaf):
    return leaf if isinstance(leaf, str) else pytest.approx(leaf, rel=1e-3, abs=1e-3)


def leaves(value):
    if dataclasses.is_dataclass(value):
        value = dataclasses.asdict(value)
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, np.ndarray):
        return value.ravel().tolist()
    is_list = isinstance(value, list | tuple)
    return [leaf for part in value for leaf in leaves(part)] if is_list else [value]


@pytest.mark.parametrize("device", ["cuda:1", "cuda:1+0"])
@pytest.mark.parametrize("architecture", FAMILIES)
def test_a_gpu_gives_the_cpus_answers(tiny_folder, tiny_model, architecture, device):
    on_cpu = tiny_model(architecture)
    with gpus.pretended(2):
        model = tiny.load(tiny_folder(architecture), device=device)
        found, screened = answers(model), model.next_word(PREFIXES, WORDS, 0.1)
        assert not torch.backends.cuda.cudnn_sdp_enabled()
    for name, expected in answers(on_cpu).items():
        assert leaves(found[name]) == list(map(near, leaves(expected))), name
    assert np.abs(np.exp(screened) - np.exp(found["exact"])).sum(1).max() / 2 <= 0.1
    assert (model.info().device, model.info().method) == ("cuda:1", on_cpu.info().method)


@pytest.mark.parametrize("architecture", FAMILIES)
def test_the_host_waits_no_more_often_for_more_words(tiny_folder, architecture):
    def waits(count):
        words = most_frequent(40 * count)
        some, texts = words.words[-count:], [f"It {word}" for word in words.words[:count]]
        asks = {
            "exact": lambda: model.next_word(["It is"], words),
            "screened": lambda: model.next_word(texts, words, 1),
            "words": lambda: model.word_log_probs(parse_all([" ".join(["It", *some])])),
            "complete": lambda: model.complete([Blank(text, some) for text in texts], [1, 2]),
            "measure": lambda: model.dreamer().measure(TARGETS[1], ["It is"] * count),
            "promise": lambda: model.dreamer().promise(TARGETS[0], [Offer(GAP, some)] * count),
        }
        counts = {}
        for name, ask in asks.items():
            ask()  # for what is built once
            placement.crossings.clear()
            ask()
            counts[name] = placement.crossings.total()
        return counts

    with gpus.pretended() as placement:
        settings = {"device": "cuda", "batch_pieces": 10**6, "cache_megabytes": 0}
        model = tiny.load(tiny_folder(architecture), **settings)
        few, many = waits(2), waits(30)
    assert {name: many[name] for name in few if not 0 < many[name] < few[name] + 10} == {}


@pytest.mark.parametrize(
    ("fault", "refusal"),
    [(lambda x: x + torch.zeros(x.shape), "one device"), (lambda x: x.numpy(), "Tensor.cpu")],
)
def test_a_planted_fault_fails(tiny_folder, fault, refusal):
    with gpus.pretended():
        model = tiny.load(tiny_folder("llama"), device="cuda")
        planted = torch.nn.modules.module.register_module_forward_hook(
            lambda module, _, output: fault(output) if type(module) is torch.nn.Linear else None
        )
        with planted, pytest.raises((RuntimeError, TypeError), match=refusal):
            model.next_word(["It"], WORDS)


def test_a_spread_model_has_blocks_on_each_gpu(tiny_folder):
    places = set()
    with gpus.pretended(3):
        model = tiny.load(tiny_folder("bert"), device="cuda:2+1")
        with torch.nn.modules.module.register_module_forward_pre_hook(
            lambda module, _: places.update(str(one.device) for one in module.parameters())
        ):
            model.next_word(["It"], WORDS)
    assert places == {"cuda:1", "cuda:2"}


def test_half_is_float16_unless_that_overflows(tiny_folder, tmp_path):
    shutil.copytree(tiny_folder("gpt2"), tmp_path, dirs_exist_ok=True)
    network = transformers.AutoModelForCausalLM.from_pretrained(tiny_folder("gpt2"))
    network.transformer.h[0].mlp.c_proj.weight.data *= 30_000
    network.save_pretrained(tmp_path)
    with gpus.pretended():
        usual, loud = (
            tiny.load(folder, device="cuda", precision="half").info()
            for folder in (tiny_folder("gpt2"), tmp_path)
        )
        with pytest.raises(LoadError, match='choose `precision="bfloat16"`'):
            tiny.load(tmp_path, device="cuda", precision="float16")
    assert (usual.dtype, usual.warnings, loud.dtype) == ("float16", (), "bfloat16")
    assert "overflows in float16" in loud.warnings[0]
