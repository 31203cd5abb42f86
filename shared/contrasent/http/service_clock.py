"""The time that counts towards the limits of runs on a worker."""

from collections.abc import Iterable

from contrasent.http.remote import RemoteScorer


class ServiceClock:
    """Runs only while services work for these scorers. Those asked at once count once."""

    def __init__(self, scorers: Iterable[RemoteScorer]) -> None:
        self._last = {scorer: scorer.seconds_served for scorer in scorers}
        self._now = 0.0

    def __call__(self) -> float:
        self._now += max(scorer.seconds_served - last for scorer, last in self._last.items())
        self._last = {scorer: scorer.seconds_served for scorer in self._last}
        return self._now
