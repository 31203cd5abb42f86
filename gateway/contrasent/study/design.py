"""How a set becomes an experiment: its lists, and what a participant reads."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from contrasent.core.errors import InputError
from contrasent.schema import Input

Task = Literal["choice", "cloze", "rating", "reading"]
Address = Annotated[str, Field(pattern=r"^https?://[!-~]+$", max_length=2000)]

SHOWN: dict[Task, tuple[str, ...]] = {
    "choice": ("sentence1", "sentence2"),
    "cloze": ("prefix",),
    "rating": ("sentence",),
    "reading": ("sentence",),
}


class Design(Input):
    lists: int | None = Field(None, ge=2, le=1000)
    """How many lists to write: a multiple of twice the parts, and by default just that."""
    parts: int = Field(1, ge=1, le=500)
    """Share the items among this many participants, so that each has a shorter list."""
    catch: int | None = Field(None, ge=0, le=1000)
    """How many catch trials a list has. By default one in ten, from 4 to 12."""
    seed: int = Field(0, ge=0, lt=2**32)
    """Seeds the orders."""
    rating: bool = False
    """Ask how natural each sentence is, from 1 to 7, in place of the set's own task."""
    completion_url: Address | None = None
    """Where a participant goes at the end, such as Prolific's completion address."""
    datapipe: str | None = Field(None, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    """The exported page saves to the DataPipe experiment with this id."""
    duration: float = Field(4, gt=0, le=3600)
    """For BIDS: the seconds that a trial lasts."""
    gap: float = Field(2, ge=0, le=3600)
    """For BIDS: the least pause before each trial, in seconds."""
    jitter: float = Field(2, ge=0, le=3600)
    """For BIDS: the most seconds that are added to a pause, at random."""

    @property
    def list_count(self) -> int:
        return self.lists or 2 * self.parts

    @model_validator(mode="after")
    def _check_lists(self) -> Self:
        if self.list_count % (2 * self.parts):
            raise InputError(
                f"{self.lists} lists cannot be counterbalanced, since each part needs a list and "
                f"its mirror image; choose a multiple of {2 * self.parts}"
            )
        return self


class Wording(Input):
    """It is all shown as text. An empty line divides paragraphs."""

    consent: str = Field("", max_length=50_000)
    """A participant must agree to this before anything is stored."""
    instructions: str = Field("", max_length=50_000)
    """By default, the task's own."""
    practice: list[str] = Field([], max_length=50)
    """Trials that are not saved: a prefix, a sentence to rate, or two with | between them."""
