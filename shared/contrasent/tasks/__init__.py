"""The kinds of job. The REST API, the Python API, the commands and the page all derive from here.

A kind is a module here with its `TASK`, a module of the same name in `contrasent.runners` with its
`runner`, and a line below. Each is imported only when it is needed, so help comes at once.
"""

COMMANDS = {
    "synthesize": "Edit sentences until the models disagree about them",
    "score": "Measure how far the models disagree about sentences",
    "mine": "Find a corpus's most controversial sentences, or those that excite a neuron",
    "pairs": "Write sentences that one model accepts and another rejects",
    "natural-pairs": "Find pairs of a corpus's sentences that two models rank oppositely",
    "surprisal": "Give each word's surprisal",
    "dream": "Change sentences until they excite a neuron",
    "restyle": "Give sentences the style of a reference text",
}
# A kind that another's command runs in place of its own, when it is given this option.
VARIANTS = {"compare": ("synthesize", "grid"), "excite": ("mine", "layer")}
KINDS = (*COMMANDS, *VARIANTS)
