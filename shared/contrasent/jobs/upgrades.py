"""A spec that an earlier release stored, as this one runs it. The stored one stays as it was."""

from typing import Any

from contrasent.options import NO_MODEL
from contrasent.options.search import SearchSettings

_ONCE_EXACT = ("score", "mine", "synthesize", "compare")  # up to format 7, with no `tolerance`


def upgraded(spec: dict[str, Any]) -> dict[str, Any]:
    spec = {"as_typed": True} | spec  # as every text was, up to format 6
    if spec["kind"] in _ONCE_EXACT:
        spec = {"tolerance": 0} | spec
    if "settings" in spec:
        return spec | {"settings": [_search(one, spec) for one in spec["settings"]]}
    return _search(spec, spec)


def _search(settings: dict[str, Any], job: dict[str, Any]) -> dict[str, Any]:
    """Up to format 6, a search had ceilings in nats, and judged fluency if it had a judge.

    The fields that it ignored held the defaults of the time.
    """
    if "max_loss" not in settings:
        return settings
    gone = {"max_loss", "max_surprisal"}
    if job.get("method") == "sleeptalk":
        gone |= {"fluency", "beam", "evidence"}
    else:
        fluency = settings["fluency"] is not False and job["judge"] not in (None, NO_MODEL)
        settings = settings | {"fluency": fluency}
        gone |= SearchSettings.ignored_among(settings) & {"beam", "front"}
    return {field: value for field, value in settings.items() if field not in gone}
