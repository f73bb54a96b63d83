import numpy as np

from training.streaming.network import feature_columns, is_by_channel
from training.streaming.sequence import predict
from training.streaming.weights import for_other_channels, initial_weights, with_scaled_outputs

RNG = np.random.default_rng(0)
WEIGHTS = {
    name: each + RNG.normal(0, 0.05, each.shape).astype(np.float32)
    for name, each in initial_weights(2, RNG).items()
}
COLUMNS = dict(feature_columns(2))
FEATURES = RNG.integers(-30, 30, (6, 5, COLUMNS["site_setting"].stop), np.int8)


def predicted(weights=WEIGHTS, features=FEATURES):
    """(hours, rows, channels, leads, 3)"""
    return np.stack(predict(weights, features), axis=-1)


def test_channels_in_another_order_get_the_same_forecasts():
    swapped = FEATURES.copy()
    for columns in (each for part, each in COLUMNS.items() if is_by_channel(part)):
        swapped[..., columns] = np.roll(FEATURES[..., columns], len(FEATURES.T[columns]) // 2, -1)
    weights = for_other_channels(WEIGHTS, ("pm25", "no2"), ("no2", "pm25"))
    np.testing.assert_allclose(predicted(weights, swapped)[:, :, ::-1], predicted(), atol=1e-5)


def test_a_channel_that_is_new_starts_from_what_the_others_taught():
    changes = predicted(for_other_channels(WEIGHTS, ("pm25", "no2"), ("pm25", "co2")))[..., 0]
    assert changes[:, :, 1].std(axis=(0, 1)).min() > 0.01


def test_one_band_of_one_channel_can_be_widened_alone():
    factors = np.ones((2, 5, 3), np.float32)
    factors[1, 2, 1] = 1.5
    widened = predicted(with_scaled_outputs(WEIGHTS, factors))
    np.testing.assert_allclose(widened, predicted() * factors, atol=1e-5)


def test_no_hour_depends_on_a_later_one():
    np.testing.assert_allclose(predicted(features=FEATURES[:4]), predicted()[:4], atol=1e-5)
