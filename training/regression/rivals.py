"""The surge paper's rivals, from scikit-learn. They are for comparison, and cannot be saved."""

import warnings
from typing import Any

from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.neighbors import KNeighborsRegressor
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVR
from sklearn.tree import DecisionTreeRegressor

from plumegrid.arrays import Floats
from training.regression.table import Table
from training.regression.validation import Folds

RIVALS: dict[str, tuple[Any, dict[str, list[Any]]]] = {
    "SVR": (SVR, {"C": [1, 10, 100], "gamma": [0.001, 0.01, 0.1]}),
    "Decision tree": (DecisionTreeRegressor, {"max_depth": [3, 6, None]}),
    "kNN": (KNeighborsRegressor, {"n_neighbors": [1, 3, 9]}),
    "MLP": (MLPRegressor, {"solver": ["lbfgs"], "hidden_layer_sizes": [20], "alpha": [0.1, 1, 10]}),
    "Random forest": (RandomForestRegressor, {"max_features": [0.33, 1.0]}),
}
"""Each is tuned over its grid, on the folds that our own models are chosen on."""


def predicted_by(name: str, seen: Table, x: Floats, seed: int) -> Floats:
    kind, grid = RIVALS[name]
    seeded = {"random_state": seed} if "random_state" in kind().get_params() else {}
    folds = Folds.of(seen, seed)
    split = PredefinedSplit(folds.numbers)
    search = GridSearchCV(kind(**seeded), grid, scoring="neg_mean_squared_error", cv=split)
    model = TransformedTargetRegressor(search, transformer=StandardScaler())
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        model.fit((folds.table.x - seen.centre) / seen.scale, folds.table.y)
    values: Floats = model.predict((x - seen.centre) / seen.scale)
    return values
