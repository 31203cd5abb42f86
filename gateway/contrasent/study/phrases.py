"""What the parts of a study's Methods share: counts, lists, models' names and their readouts."""

from collections import defaultdict
from collections.abc import Iterable

from contrasent.core.protocols import ModelInfo, WordReadout

_REVISION = 12  # characters, which tell one commit from another
_FAMILIES = {"causal": "causal", "masked": "masked", "span": "encoder-decoder"}
_LATER_PIECES = "with a word's later tokens masked (Kauf & Ivanova, 2023)"
_FROM_THE_LEFT = {
    "causal": "with a correction for word boundaries (Pimentel & Meister, 2024)",
    "masked": "predicting each word at a mask after the words before it",
}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(parts: Iterable[object], word: str = "and") -> str:
    *others, last = list(dict.fromkeys(map(str, parts))) or [""]
    return f"{', '.join(others)} {word} {last}" if others else last


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


class Mentions:
    """A model gets its revision at its first mention, and no readout is explained twice."""

    def __init__(self) -> None:
        self._infos: dict[str, ModelInfo] = {}
        self._said: set[str] = set()

    def know(self, infos: Iterable[ModelInfo]) -> None:
        self._infos |= {info.name: info for info in infos}

    def model(self, name: str) -> str:
        if (info := self._infos.get(name)) is None:
            return name
        whole = f"{name} ({_FAMILIES[info.family]}; revision {info.revision[:_REVISION]})"
        return self.once(whole) or name

    def models(self, names: Iterable[str]) -> str:
        return joined(map(self.model, dict.fromkeys(names)))

    def family(self, name: str) -> str:
        return self._infos[name].family if name in self._infos else ""

    def readouts(self, readers: Iterable[tuple[str, WordReadout]]) -> str:
        ways = defaultdict(list)
        for name, readout in readers:
            ways[_way(readout, self.family(name))].append(name)
        parts = (f"under {joined(sorted(ways[way]))} {way}" for way in sorted(ways))
        said = f"A sentence's log-probability was computed {'; and '.join(parts)}."
        return self.once(said) if ways else ""

    def once(self, text: str) -> str:
        is_new = text not in self._said
        self._said.add(text)
        return text if is_new else ""


def _way(readout: WordReadout, family: str) -> str:
    match readout.name:
        case "pll":
            return f"as a pseudo-log-likelihood (Salazar et al., 2020), {_LATER_PIECES}"
        case "chain":
            orders = counted(readout.orders, "random word order")
            return f"by the chain rule over {orders} (after Golan et al., 2023), {_LATER_PIECES}"
        case "uncorrected":
            return "from left to right, with no correction for word boundaries"
    return ", ".join(filter(None, ["from left to right", _FROM_THE_LEFT.get(family)]))
