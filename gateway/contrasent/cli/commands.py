"""The commands. Each is imported only when it is called, so that help comes at once."""

from collections.abc import Callable
from importlib import import_module
from typing import Any

from contrasent.cli.startup import lasting

# By group and name: the module that has the command's function, and its line in the overview.
GROUPS = {
    "Controversial sentences": {
        "synthesize": ("jobs", "Edit sentences until the models disagree about them"),
        "score": ("jobs", "Measure how far the models disagree about sentences"),
        "mine": ("mine", "Find a corpus's most controversial sentences"),
        "pairs": ("probabilities", "Write sentences that one model accepts and another rejects"),
        "natural-pairs": ("probabilities", "Find such pairs in a corpus"),
        "compare": ("jobs", "Search under a grid of settings"),
        "plot": ("plot", "Draw a figure from results"),
    },
    "Experiments": {
        "select": ("select", "Choose a balanced set of items, with controls"),
        "power": ("power", "Simulate the experiment, to see how many people it takes"),
        "export": ("export", "Write its lists for jsPsych, PsychoPy and BIDS"),
        "analyze": ("analyze", "Find the model that best predicts people's responses"),
        "encode": ("encode", "Fit a model's layer to brain responses"),
    },
    "One model": {
        "next-word": ("probes", "Show the likeliest words after a prefix"),
        "surprisal": ("probabilities", "Give each word's surprisal"),
        "check": ("probes", "Test that a model is read rightly"),
        "dream": ("aimed", "Change sentences until they excite a neuron"),
        "excite": ("aimed", "Find a corpus's sentences that excite a neuron"),
        "restyle": ("aimed", "Give sentences the style of a reference text"),
    },
    "Servers": {
        "up": ("up", "Run the whole stack, with its web page"),
        "serve": ("serve", "Run one model's scoring service"),
        "gateway": ("servers", "Run the gateway, which keeps the jobs"),
        "worker": ("servers", "Run a worker, which does the searching"),
    },
}
MODULES = {name: module for group in GROUPS.values() for name, (module, _) in group.items()}


def function_of(name: str) -> Callable[..., Any]:
    with lasting():
        module = import_module(f"contrasent.cli.{MODULES[name]}")
    function: Callable[..., Any] = getattr(module, name.replace("-", "_"))
    return function
