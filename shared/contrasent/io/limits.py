"""How much a file may hold. One that holds more is refused before the rest of it is read."""

from dataclasses import dataclass

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_BODY_BYTES, MAX_SENTENCES, MAX_VOCABULARY_SIZE

MIB = 2**20
MAX_LINES = 500_000  # of any text


@dataclass(frozen=True)
class Limit:
    rows: int
    of: str  # what the rows are, and what to do about too many
    unpacked: int  # bytes of a workbook's XML
    size: int = MAX_BODY_BYTES
    columns: int = 1000
    cells: int = 3_000_000
    row_length: int = 200_000  # characters

    def too_many(self, name: str) -> str:
        return f"{name} has over {self.rows:,} rows; the limit is {self.rule}"

    def require_rows(self, count: int, name: str) -> None:
        if count > self.rows:
            raise InputError(self.too_many(name))

    def require_size(self, data: bytes, name: str) -> None:
        if len(data) > self.size:
            raise InputError(f"{name} is over {self.size // MIB} MiB; the limit is {self.rule}")

    def too_long(self, number: int, name: str) -> str:
        return f"row {number} of {name} has over {self.row_length:,} characters; split it"

    def too_wide(self, name: str) -> str:
        return (
            f"{name} has over {self.columns:,} columns or {self.cells:,} cells, empty ones "
            "included; save only the columns that you need"
        )

    @property
    def rule(self) -> str:
        return f"{self.rows:,} {self.of}"


SENTENCE_LIST = Limit(
    MAX_SENTENCES, "sentences a job, so give it in parts", 10 * MIB, cells=1_500_000
)
CONTROLS = Limit(100_000, "natural sentences, so give a sample", 80 * MIB)
WORD_LIST = Limit(MAX_VOCABULARY_SIZE, "words, so keep the most frequent", 80 * MIB)
LEXICON = Limit(300_000, "words, so keep the most frequent", 80 * MIB)
DATA = Limit(
    MAX_LINES,
    "rows a file, so split it",
    unpacked=400 * MIB,
    size=200 * MIB,
    columns=100_000,
    cells=30_000_000,
    row_length=4_000_000,
)
