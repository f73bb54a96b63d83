"""How the paper's two networks learn the next hour: gradient descent on MAPE."""

from collections.abc import Callable
from functools import partial

import keras
import numpy as np
import tensorflow as tf

from plumegrid.arrays import Floats
from plumegrid.model.features import LogScale
from plumegrid.model.published import Window
from training.rivals.cases import AHEAD_H
from training.rivals.task import BATCH, Regressor, Task, mape
from training.rivals.windowed.windows import Windows

_LEARNING_RATE = 4e-3
_ROUNDS = 2
"""Each ends with a check on the validation cases."""
_PREDICTION_BATCH = 64


def fit_network(layers: Callable[[Window], keras.Model], task: Task, quantity: str) -> Regressor:
    """The network knows only the next hour, so that forecast is held for the later horizons."""
    windows = Windows.of(task, quantity)
    _, run = trained(layers, windows, task)
    return Regressor(
        lambda history, cases: windows.cut(windows.past(history), cases),
        lambda inputs: run(inputs).repeat(len(AHEAD_H), axis=1),
    )


def trained(
    layers: Callable[[Window], keras.Model], windows: Windows, task: Task
) -> tuple[keras.Model, Callable[[Floats], Floats]]:
    """The network after its best round, and a function from windows to its concentrations."""
    keras.utils.set_random_seed(0)
    steps = task.budget.steps
    network, past, rng = layers(task.window), windows.past(task.history), np.random.default_rng(0)
    cases = task.training(windows.quantity, max(4 * steps * BATCH, 1000))
    cases = cases[np.isfinite(cases.truth[:, 0])]
    checks = task.validation(windows.quantity, min(3 * steps, 2000))
    signature = [tf.TensorSpec(network.input_shape)]
    run = partial(_in_batches, tf.function(network.call, signature), windows.scale)
    descend, best, least = _descent(network, windows.scale, steps), None, np.inf
    for one_round in np.array_split(np.arange(steps), min(_ROUNDS, steps)):
        for _ in one_round:
            batch = cases[rng.integers(len(cases), size=BATCH)]
            descend(windows.cut(past, batch), batch.truth[:, :1].astype(np.float32))
        error = mape(run(windows.cut(past, checks))[:, 0], checks.truth[:, 0])
        if not error > least:
            best, least = network.get_weights(), error
    network.set_weights(best)
    return network, run


def _in_batches(call: Callable[[Floats], tf.Tensor], scale: LogScale, inputs: Floats) -> Floats:
    batches = np.split(inputs, range(_PREDICTION_BATCH, len(inputs), _PREDICTION_BATCH))
    return scale.decode(np.concatenate([call(batch).numpy() for batch in batches]))


def mape_loss(scaled: tf.Tensor, truth: tf.Tensor, scale: LogScale) -> tf.Tensor:
    """Of the concentrations, not of their logarithms. A truth of zero has no percentage error."""
    forecast = tf.exp(scaled * scale.spread + scale.centre) - scale.floor
    shares = tf.math.divide_no_nan(tf.abs(forecast - truth), tf.nn.relu(truth))
    return 100 * tf.reduce_mean(shares)


def _descent(network: keras.Model, scale: LogScale, steps: int) -> Callable[[Floats, Floats], None]:
    warm_up = steps // 10
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=_LEARNING_RATE, warmup_steps=warm_up
    )
    optimizer = keras.optimizers.Adam(rate, beta_2=0.99, global_clipnorm=1.0)
    variables = network.trainable_variables
    optimizer.build(variables)

    def descend(inputs: tf.Tensor, truth: tf.Tensor) -> None:
        with tf.GradientTape() as tape:
            loss = mape_loss(network(inputs, training=True), truth, scale)
        optimizer.apply(tape.gradient(loss, variables), variables)

    compiled: Callable[[Floats, Floats], None] = tf.function(descend, autograph=False)
    return compiled
