"""Pretended GPUs: tensors keep their values on the CPU, and follow CUDA's rules of placement."""

import os
from collections import Counter
from contextlib import ExitStack, contextmanager
from unittest import mock

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

from contrasent.models import placing

CPU = torch.device("cpu")
GB = 2**30
ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]

_READS = {"item", "tolist", "__bool__", "__int__", "__float__", "__index__", "equal", "allclose"}
# The host must know the result's size.
_SIZED = {"nonzero", "unique", "unique_consecutive", "masked_select", "bincount"}
_INDEXING = {"__getitem__", "__setitem__"}


@contextmanager
def driver(*free, capabilities=None, refusal=None):
    """A GPU for each number of `free` bytes, or for the error that asking it raises."""

    def memory(gpu):
        own = free[torch.cuda._utils._get_device_index(gpu)]
        if isinstance(own, Exception):
            raise own
        return own, 80 * GB

    stand_ins = {
        "device_count": lambda: len(free),
        "init": mock.Mock(side_effect=refusal),
        "get_arch_list": lambda: ARCHITECTURES,
        "get_device_capability": lambda gpu=0: capabilities[gpu] if capabilities else (9, 0),
        "get_device_name": lambda gpu=0: f"card {gpu}",
        "mem_get_info": memory,
        "reset_peak_memory_stats": lambda gpu=0: None,
    }
    with ExitStack() as undoing:
        undoing.enter_context(mock.patch.multiple(torch.cuda, **stand_ins))
        undoing.callback(placing._usable_gpus.cache_clear)
        undoing.callback(torch.backends.cuda.enable_cudnn_sdp, True)
        placing._usable_gpus.cache_clear()
        yield


@contextmanager
def pretended(count=1):
    """In this thread alone, so transformers is told to load in it."""
    alone = mock.patch.dict(os.environ, HF_DEACTIVATE_ASYNC_LOAD="1")
    casting = mock.patch.object(torch, "autocast", _Autocast)
    with driver(*[80 * GB] * count), alone, casting, Placement() as mode:
        yield mode


class _Autocast(torch.autocast):
    def __init__(self, device_type, *args, **kwargs):
        super().__init__("cpu", *args, **kwargs)


class Placement(TorchFunctionMode):
    """`crossings` counts the calls that make the host wait: reads, and copies either way."""

    def __init__(self):
        super().__init__()
        self.crossings = Counter()

    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(func, "__name__", "")
        if name == "__get__":
            return _attribute(func, *args)
        if name in ("to", "cpu", "cuda", "type_as"):
            return self._moved(name, args, kwargs)
        tensors = _tensors((args, kwargs))
        if name == "__set__" or name.startswith(("_has_compatible", "_parse_to")):
            return func(*args, **kwargs)
        gpus = {_place(one) for one in tensors} - {CPU}
        if gpus:
            self._check(name, func, args, tensors, gpus)
        target = next(iter(gpus), CPU)
        if name in _INDEXING or name == "copy_":
            target = _place(args[0])
        if kwargs.get("device") is not None and _named(kwargs["device"]).type != "meta":
            target, kwargs["device"] = _named(kwargs["device"]), CPU
        found = func(*args, **kwargs)
        if name in ("tensor", "as_tensor", "new_tensor") and target != CPU and not gpus - {target}:
            self.crossings[name] += 1
            found = found.clone()
        return _mark(found, target)

    def _check(self, name, func, args, tensors, gpus):
        if name in ("numpy", "__array__"):
            raise TypeError("can't convert a cuda tensor to numpy; use Tensor.cpu() first")
        if str(func).startswith(("mkldnn.", "quantized.")):
            raise NotImplementedError(f"{func} runs only on the CPU")
        places = gpus | {_place(one) for one in tensors if one.dim()}
        waits = name in _READS or name in _SIZED
        if name in _INDEXING:  # indices may come from the host, and are then copied
            indices, own = _tensors(args[1]), _place(args[0])
            places = {own, *(_place(one) for one in indices if _place(one) != CPU)}
            if indices:
                places |= {_place(one) for one in _tensors(args[2:]) if one.dim()}
            parts = args[1] if isinstance(args[1], tuple) else (args[1],)
            waits = any(isinstance(part, list | range) for part in parts)
            waits |= any(one.dtype == torch.bool or _place(one) == CPU for one in indices)
        elif name == "copy_":
            waits, places = CPU in places, gpus & {_place(args[0])}
        if len(places) > 1:
            raise RuntimeError(f"{name} expected all tensors on one device, and found {places}")
        if waits:
            self.crossings[name] += 1

    def _moved(self, name, args, kwargs):
        tensor, *others = args
        others += [kwargs.get("device"), kwargs.get("dtype")]
        target = {"cpu": CPU, "cuda": torch.device("cuda", 0)}.get(name, _place(tensor))
        dtype = tensor.dtype
        for one in others:
            if isinstance(one, torch.Tensor):
                target, dtype = _place(one), one.dtype
            elif isinstance(one, torch.dtype):
                dtype = one
            elif one is not None and not isinstance(one, bool):
                target = _named(one)
        if target.type == "meta":
            return tensor.to(target, dtype)
        moves = target != _place(tensor)
        if moves and CPU in (target, _place(tensor)):
            self.crossings[name] += 1
        return _mark(tensor.to(dtype, copy=moves or kwargs.get("copy", False)), target)


def _attribute(func, tensor):
    place, name = _place(tensor), getattr(func.__self__, "__name__", "")
    own = {"device": place, "is_cuda": place.type == "cuda", "is_cpu": place == CPU}
    return own[name] if name in own and place.type == "cuda" else func(tensor)


def _named(device):
    device = torch.device("cuda", device) if isinstance(device, int) else torch.device(device)
    return torch.device("cuda", device.index or 0) if device.type == "cuda" else device


def _tensors(values):
    return [one for one in tree_leaves(values) if isinstance(one, torch.Tensor)]


def _place(tensor):
    """It is noted on the storage, which views and parameters share."""
    if tensor.layout != torch.strided:
        return CPU
    return getattr(tensor.untyped_storage(), "pretended", CPU)


def _mark(found, device):
    if device != CPU:
        for tensor in _tensors(found):
            tensor.untyped_storage().pretended = device
    return found
