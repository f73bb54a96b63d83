"""The papers' scores, on the rows that were both measured and predicted."""

import numpy as np
import pandas as pd

from plumegrid.arrays import Floats, Mask


def rmse(predicted: Floats, truth: Floats) -> float:
    return float(np.sqrt(np.nanmean((predicted - truth) ** 2)))


def errors(predicted: Floats, truth: Floats) -> dict[str, float]:
    size, spread = rmse(predicted, truth), float(np.nanstd(truth))
    return {
        "MSE": size**2,
        "RMSE": size,
        "MAE": float(np.nanmean(np.abs(predicted - truth))),
        "R²": 1 - _ratio(size, spread) ** 2,
    }


def one_step(predicted: Floats, values: Floats) -> dict[str, float]:
    """The predictions are of the last rows. F1 and kappa score them as calls of a rise."""
    truth, before = values[-len(predicted) :], persistence(values, len(values) - len(predicted))
    known = np.isfinite(truth)
    return errors(predicted, truth) | _calls((predicted > before)[known], (truth > before)[known])


def persistence(values: Floats, first: int) -> Floats:
    """For each row from `first` on, the last measurement before it."""
    return pd.Series(values).ffill().shift().to_numpy()[first:]


def _calls(called: Mask, rose: Mask) -> dict[str, float]:
    by_chance = called.mean() * (1 - rose.mean()) + rose.mean() * (1 - called.mean())
    return {
        "F1": _ratio(2 * (called & rose).sum(), called.sum() + rose.sum()),
        "kappa": 1 - _ratio((called != rose).mean(), by_chance),
    }


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan
