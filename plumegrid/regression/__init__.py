"""Applying a fitted regression, on board or on the ground. `training.regression` fits one."""

from plumegrid.regression.models import Regression

__all__ = ["Regression"]
