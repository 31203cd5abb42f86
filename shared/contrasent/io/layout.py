"""What a user can say about a file whose form does not speak for itself."""

from dataclasses import dataclass, field
from typing import Literal

Separator = Literal["comma", "semicolon", "tab", "none"]
Decimal = Literal["point", "comma"]

_OWN_FLAGS = {name: f"--{name}" for name in ("column", "sheet", "header", "separator", "as-typed")}


@dataclass(frozen=True, kw_only=True)
class Layout:
    """What is None is found out. `flags` holds those that the user has for this file."""

    column: str | None = None
    sheet: str | None = None
    header: bool | None = None
    separator: Separator | None = None
    decimal: Decimal | None = None
    as_typed: bool = False
    flags: dict[str, str] = field(default_factory=_OWN_FLAGS.copy)

    def remedy(self, setting: str, with_flag: str, in_file: str) -> str:
        """`with_flag` has {} for the flag. `in_file` is what to do where there is none."""
        return with_flag.format(self.flags[setting]) if setting in self.flags else in_file


NO_FLAGS = Layout(flags={})
