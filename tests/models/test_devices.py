"""Choosing devices, with a stand-in for the driver, and fitting batches on them."""

import pytest
import torch
import transformers

from contrasent import api
from contrasent.core.errors import LoadError, ModelError
from contrasent.core.protocols import ModelSettings
from contrasent.models.devices import Room, by_item
from contrasent.models.loading import weigh
from contrasent.models.placing import find_device, place
from tests.support import gpus, tiny
from tests.support.gpus import GB

OLD_DRIVER = RuntimeError("The NVIDIA driver on your system is too old (found version 12040). Go")
FULL = torch.AcceleratorError("CUDA error: out of memory")


def places(*sizes, first="auto"):
    wanted = [ModelSettings(str(n), "auto" if n else first) for n in range(len(sizes))]
    return [one.device for one in place(wanted, lambda one: sizes[int(one.name)] * GB)]


@pytest.mark.parametrize(
    ("free", "sizes", "expected"),
    [
        ([], [1], ["cpu"]),
        ([80, 80], [1, 1, 7], ["cuda:0", "cuda:1", "cuda:0"]),
        ([4, 80], [7, 1, 7], ["cuda:1", "cuda:0", "cuda:1"]),
        ([FULL, 80], [1, 1], ["cuda:1", "cuda:1"]),
        ([8], [1, 7, 1], ["cuda:0", "cpu", "cuda:0"]),
        ([24, 10, 40], [50, 8, 30], ["cuda:2+0", "cuda:1", "cpu"]),
    ],
)
def test_a_model_gets_a_gpu_with_room_or_several_or_the_cpu(capfd, free, sizes, expected):
    with gpus.driver(*(one if one is FULL else one * GB for one in free)):
        assert places(*sizes) == expected
    assert capfd.readouterr().err.count("have no room") == expected.count("cpu") * bool(free)


def test_a_named_device_is_kept_and_its_room_is_counted():
    with gpus.driver(10 * GB):
        assert places(20, 1, first="cuda:0") == ["cuda:0", "cpu"]


@pytest.mark.parametrize(
    ("faulty", "cause", "chosen"),
    [
        ({"refusal": OLD_DRIVER}, "too old .found version 12040.*update the NVIDIA driver", "cpu"),
        ({"capabilities": [(7, 0), (8, 9)]}, "card 0, of compute capability 7.0; inst", "cuda:1"),
    ],
)
def test_a_gpu_that_torch_cannot_use_is_refused_or_told_of_once(capfd, faulty, cause, chosen):
    with gpus.driver(80 * GB, 80 * GB, **faulty):
        assert places(1) == places(1) == [chosen]
        with pytest.raises(ModelError, match=f"cuda:0 cannot be used.*{cause}"):
            find_device("cuda:0+1")
    assert capfd.readouterr().err.count("a GPU is left unused") == 1


def test_a_gpu_newer_than_torch_runs_its_portable_code():
    with gpus.driver(80 * GB, capabilities=[(14, 0)]):
        assert find_device("cuda") == "cuda:0"


@pytest.mark.parametrize("architecture", ["gpt2", "llama", "bert", "t5"])
def test_a_model_is_weighed_without_its_weights(tiny_folder, architecture):
    folder = tiny_folder(architecture)
    network = tiny.HEADS[tiny.ARCHITECTURES[architecture][0]].from_pretrained(folder)
    full, half = (weigh(ModelSettings(folder, precision=one)) for one in ("float32", "half"))
    assert (full, 2 * half) == pytest.approx([4 * network.num_parameters()] * 2, rel=0.01)


def test_no_layer_is_swapped_for_compiled_code_from_the_hub(tiny_folder, monkeypatch):
    folder, swapped = tiny_folder("llama"), []
    monkeypatch.setattr(transformers.modeling_utils, "kernelize", lambda *a, **_: swapped.append(a))
    with gpus.pretended():
        tiny.load(folder, device="cuda")
        assert not swapped
        transformers.AutoModel.from_pretrained(folder, device_map="cuda:0", use_kernels=True)
    assert swapped


def test_a_lab_takes_a_gpu_by_default_and_says_so(tiny_folder, capfd):
    with gpus.pretended():
        lab = api.local(judge="none")
        assert [lab.info(tiny_folder("gpt2")).device for _ in range(2)] == ["cuda:0"] * 2
    assert capfd.readouterr().err.count("on cuda:0") == 1


@pytest.mark.parametrize(
    ("error", "cause"),
    [
        (torch.OutOfMemoryError("CUDA out of memory"), "cuda:0 has too little free memory"),
        (FULL, "cuda:0 has too little free memory"),
        (torch.AcceleratorError("CUDA error: device is busy"), "cuda:0 failed .* is busy"),
    ],
)
def test_a_gpus_fault_at_loading_is_not_blamed_on_the_files(tiny_folder, monkeypatch, error, cause):
    def refuse(*_):
        raise error

    folder = tiny_folder("gpt2")
    monkeypatch.setattr(transformers.modeling_utils, "caching_allocator_warmup", refuse)
    with gpus.pretended(), pytest.raises(LoadError, match=cause):
        tiny.load(folder, device="cuda")


def test_the_size_that_fitted_is_remembered_for_a_while():
    room, limit, refused = Room(), 40, []

    def sizes(texts):
        """Of the batch that each text was in."""

        def work(batch):
            if (size := sum(map(len, batch))) > limit:
                refused.append(size)
                raise torch.OutOfMemoryError("full")
            return [size] * len(batch)

        return set(by_item(work, [texts], room, len).values())

    long, short = [f"{n:010}" for n in range(16)], [f"{n:02}" for n in range(16)]
    assert (sizes(long), refused) == ({40}, [160, 80])
    assert (sizes(long), sizes(short), refused) == ({40}, {32}, [160, 80])
    limit = 160
    assert sizes(long) == {40}
    assert [sizes(long) for _ in range(300)][-1] == {160}
