"""A study's Methods, in prose for a paper. It says only what the manifest and the findings hold."""

from contrasent.study.documents import Manifest
from contrasent.study.reports import Analysis, Ratings


def set_behind(found: Analysis | Ratings, manifest: Manifest | None) -> Manifest | None:
    """A set that has none of the items only lent its models."""
    return manifest if found.in_set else None


def methods(found: Analysis | Ratings, manifest: Manifest | None) -> str:
    return (
        f"We analysed {found.trials} trials on {found.items} items with contrasent {found.version}."
    )
