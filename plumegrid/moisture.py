"""Between dew point and relative humidity, by the Magnus formula over water."""

import numpy as np

from plumegrid.arrays import Floats

# Alduchov and Eskridge (1996)
_B, _C = 17.625, 243.04


def humidity_percent(temperature_c: Floats, dew_point_c: Floats) -> Floats:
    return 100 * np.exp(_exponent(dew_point_c) - _exponent(temperature_c))


def dew_point_c(temperature_c: Floats, humidity_percent: Floats) -> Floats:
    exponent = np.log(humidity_percent / 100) + _exponent(temperature_c)
    return np.asarray(_C * exponent / (_B - exponent))


def _exponent(celsius: Floats) -> Floats:
    return _B * celsius / (_C + celsius)
