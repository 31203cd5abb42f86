"""How a request chooses the readout of a sentence's own words."""

from typing import Self

from pydantic import Field, model_validator

from contrasent.core.errors import InputError
from contrasent.core.limits import MAX_ORDERS
from contrasent.core.protocols import LEFT_TO_RIGHT, ReadoutName, WordReadout
from contrasent.schema import Input


class ReadoutChoice(Input):
    readout: ReadoutName = LEFT_TO_RIGHT.name
    """`uncorrected` drops a causal model's word-end correction. A masked model can also give a
    `chain` over random word orders, or the pseudo-log-likelihood, `pll`."""
    orders: int = Field(LEFT_TO_RIGHT.orders, ge=1, le=MAX_ORDERS)
    """How many word orders a chain is averaged over."""
    order_seed: int = Field(LEFT_TO_RIGHT.order_seed, ge=0, lt=2**32)
    """Seeds a chain's word orders."""

    @staticmethod
    def of(readout: WordReadout) -> "ReadoutChoice":
        return ReadoutChoice(
            readout=readout.name, orders=readout.orders, order_seed=readout.order_seed
        )

    @property
    def word_readout(self) -> WordReadout:
        return WordReadout(self.readout, self.orders, self.order_seed)

    @model_validator(mode="after")
    def _check_readout(self) -> Self:
        if self.readout != "chain" and self.word_readout != WordReadout(self.readout):
            raise InputError(
                "orders and order_seed need the readout chain; choose that, or drop them"
            )
        return self
