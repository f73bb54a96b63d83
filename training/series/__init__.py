"""Models of one series. Each is a module with `fit(values, settings)`, and a line here."""

from importlib import import_module

from plumegrid.arrays import Floats
from plumegrid.errors import PlumegridError
from training.series import history
from training.series.jumps import without_jumps
from training.series.model import VERSION, Model, Part
from training.series.settings import Settings

MODELS = {
    "auto": "auto",
    "gru": "networks.gru",
    "fcn": "networks.fcn",
    "lstm-10-1": "networks.lstm_10_1",
    "lstm-100-10": "networks.lstm_100_10",
    "gru-100-10": "networks.gru_100_10",
    "kalman": "classical.kalman",
    "ar": "classical.autoregression",
    "line": "classical.line",
    "arima": "classical.arima",
    "mean": "classical.mean",
}
"""A module is imported only when its model is fitted, and only the networks import TensorFlow."""
PLAIN = ("arima", "mean")
"""The baselines, which read the values as they are, jumps and all."""
_DEFAULTS = Settings()


def fit(name: str, values: Floats, settings: Settings = _DEFAULTS) -> Model:
    """NaN is a row that was not measured."""
    if name not in MODELS:
        raise PlumegridError(f"There is no series model '{name}'. Use one of {', '.join(MODELS)}.")
    if settings.concern_networks and not MODELS[name].startswith("networks."):
        raise PlumegridError(f"--units, --loss and --updates are for networks, and not for {name}.")
    values, mends = history.for_fitting(values), name not in PLAIN
    if mends:
        values, _ = without_jumps(values)
    unit = history.noise(values)
    return Model(VERSION, name, unit, mends, fit_parts(name, (values - values[0]) / unit, settings))


def fit_parts(name: str, values: Floats, settings: Settings) -> tuple[Part, ...]:
    """The values are scaled, and the first and last are measured."""
    fitted = import_module(f"{__name__}.{MODELS[name]}").fit(values, settings)
    return fitted if isinstance(fitted, tuple) else (Part(name, 1.0, fitted),)
