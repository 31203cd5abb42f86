"""The works that a study's Methods may cite."""

_WORKS: dict[str, str] = {}


def references(text: str) -> list[str]:
    return [work for name, work in _WORKS.items() if name in text]
