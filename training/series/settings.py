"""What a fit is asked for."""

from dataclasses import dataclass
from typing import Literal

Loss = Literal["mse", "huber"]


@dataclass(frozen=True)
class Settings:
    horizon: int = 1
    """How many rows ahead the model will have to predict."""
    seed: int = 0
    units: int | None = None
    """For a network, in place of its own. So are the next two."""
    loss: Loss | None = None
    updates: int | None = None

    @property
    def concern_networks(self) -> bool:
        return bool(self.units or self.loss or self.updates)
