"""The GRU for GNSS heights with no smoothing to help it, as in the paper."""

from dataclasses import replace

from training.series.classical.line import unsmoothed
from training.series.networks import gru

RECIPE = replace(gru.RECIPE, baseline=unsmoothed)
fit = RECIPE.fit
