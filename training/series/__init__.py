"""Models of one series. Each is a module with `fit(values, settings)`, and a line here."""

MODELS = {
    "auto": "auto",
    "gru": "networks.gru",
    "fcn": "networks.fcn",
    "gru-paper": "networks.gru_paper",
    "fcn-paper": "networks.fcn_paper",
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
