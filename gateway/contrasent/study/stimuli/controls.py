"""The natural controls that can stand beside controversial items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from contrasent.core.columns import CONTROL
from contrasent.core.sentence import Sentence
from contrasent.study.stimuli.chance import shuffled
from contrasent.study.stimuli.cuts import cuts_of
from contrasent.study.stimuli.documents import Item
from contrasent.study.stimuli.items import new_item, task_of

_PARTNERS = 3  # or cuts, for each natural sentence, which gives the solver room to match controls


def controls_for(
    items: Sequence[Item], naturals: Mapping[str, Mapping[str, float]], seed: int
) -> Iterator[Item]:
    """Pairs of one length, or sentences that are cut where some item is."""
    if task_of(items[0]) != "choice":
        lengths = {len(item.prefix.split()) for item in items if item.prefix}
        for text in naturals:
            cuts = cuts_of(Sentence.parse(text), min(lengths, default=1))
            drawn = shuffled([cuts[length] for length in cuts if length in lengths], seed, text)
            prefixes = (drawn or list(cuts.values()))[:_PARTNERS] if lengths else [None]
            yield from (new_item(CONTROL, [text], prefix=prefix) for prefix in prefixes)
        return
    by_length = defaultdict(list)
    for text in shuffled(sorted(naturals), seed):
        by_length[len(Sentence.parse(text))].append(text)
    for alike in by_length.values():
        for place, first in enumerate(alike):
            for second in alike[place + 1 : place + 1 + _PARTNERS]:
                a, b = naturals[first], naturals[second]
                known = {model: [a[model], b[model]] for model in a if model in b}
                yield new_item(CONTROL, [first, second], log_probs=known)
