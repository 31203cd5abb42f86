"""The options of `analyze`."""

from pathlib import Path

from pydantic import Field

from contrasent.api.inputs import TableLayout
from contrasent.api.saving import Saving
from contrasent.core.errors import refuse_unused
from contrasent.core.protocols import LEFT_TO_RIGHT, WordReadout
from contrasent.io.trials import Columns
from contrasent.options import Group, ReadoutChoice
from contrasent.schema import taken, validated
from contrasent.study.documents import Manifest
from contrasent.study.findings import AnalysisSettings
from contrasent.study.plotting import Drawing


class _TrialColumns(Columns, Group):
    TOPIC = "Tables of trials"


class Analyzing(_TrialColumns, Drawing, Saving, TableLayout, AnalysisSettings):
    models: list[str] = Field([])
    """Compare these models, and not the set's."""
    readout: list[str] = Field([])
    """How to read a choice's sentences: left-to-right, uncorrected, chain or pll. With several,
    each is a contender. By default, as the set was read."""
    orders: int | None = Field(None, description=ReadoutChoice.model_fields["orders"].description)
    order_seed: int | None = Field(None, description="Seeds a chain's word orders.")
    trial_table: Path | None = None
    """Write a .csv with a row a trial and a column a model, as for lmer."""
    report: Path | None = None
    """Write an .html page with the verdict, the stimuli and a Methods section."""
    maps: list[Path] = Field([])
    """Compare these maps, which `encode` saved, on measured responses."""
    responses: list[str] = Field([])
    """With maps: by default, all that every map predicts."""

    def settings(self) -> AnalysisSettings:
        return taken(AnalysisSettings, dict(self))

    def models_or(self, manifest: Manifest | None) -> list[str]:
        return list(dict.fromkeys(self.models or (manifest.set.pool.models if manifest else ())))

    def chain(self) -> dict[str, int]:
        given = {"orders": self.orders, "order_seed": self.order_seed}
        return {field: value for field, value in given.items() if value is not None}

    def refuse_those_of_choices(self, reason: str) -> None:
        refuse_unused(reason, readout=self.readout, **dict.fromkeys(self.chain(), True))

    def readouts(self) -> list[WordReadout]:
        names = self.readout or [LEFT_TO_RIGHT.name]
        chains = ({} if "chain" in names and name != "chain" else self.chain() for name in names)
        chosen = ({"readout": name, **chain} for name, chain in zip(names, chains, strict=True))
        return [validated(ReadoutChoice, one).word_readout for one in chosen]
