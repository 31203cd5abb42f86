"""The natural controls that can stand beside controversial items."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from contrasent.core.sentence import Sentence
from contrasent.schemas.stimuli import CONTROL, Item
from contrasent.study.stimuli.chance import shuffled, uniform
from contrasent.study.stimuli.items import new_item, task_of

_PARTNERS = 3  # for each natural sentence, which gives the solver room to match controls


def controls_for(
    items: Sequence[Item], naturals: Mapping[str, Mapping[str, float]], seed: int
) -> Iterator[Item]:
    """Pairs of one length, or sentences that are cut where some item is."""
    if task_of(items[0]) != "choice":
        cuts = sorted(len(item.prefix.split()) for item in items if item.prefix)
        for text in naturals:
            prefixes = Sentence.parse(text).prefixes()
            cut = cuts[int(uniform(seed, text) * len(cuts))] if cuts else 0
            yield new_item(CONTROL, [text], prefix=prefixes[:cut][-1] if cut else None)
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
