"""The fully connected network with no smoothing to help it, as in the paper."""

from dataclasses import replace

from training.series.classical.line import unsmoothed
from training.series.networks import fcn

RECIPE = replace(fcn.RECIPE, baseline=unsmoothed, passes=25, pace=0.003)
fit = RECIPE.fit
