"""Sources last and the wind turns, so earlier flights say where today's plumes will lie.

`shape` is a source's plume, `stretches` the flights that it is compared with, and `fit` the
algebra. `learning` finds the sources in earlier flights, and `drawing` maps a survey with them.
"""
