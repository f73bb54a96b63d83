import msgspec
import numpy as np
import pytest

from plumegrid.regression import Regression
from plumegrid.regression.expression import Call, Column, Term
from plumegrid.regression.models import Blend, Formula, Guard, Network, Surface

INPUTS = ("pm", "RH (%)")
PM, RH = Column(0), Column(1, origin=50)
LINE = (Term(2.0, (PM,)), Term(-1.0))
CURVED = (INPUTS, LINE, (1.0, 50.0), (2.0, 10.0), ((1.0, 0.0), (0.5, -1.0)), (3.0, -2.0))
FORMULA = Formula(
    INPUTS,
    (Term(-1.0, (PM, PM), (RH,)), Term(0.5, (Call("ln", LINE),)), Term(3.0)),
    Guard(LINE, reach=10.0),
)
NETWORK, SURFACE = Network(*CURVED, (0.0, 1.0)), Surface(*CURVED, "Gaussian")
MODELS = [FORMULA, NETWORK, SURFACE, Blend(INPUTS, (FORMULA, NETWORK), (0.25, 0.75))]


def test_a_formula_is_written_in_the_users_names():
    assert FORMULA.describe() == "-pm^2 / ([RH (%)] - 50) + 0.5 * ln(2 * pm - 1) + 3"


def test_each_kind_gives_the_value_of_its_definition():
    formula = -9 / 10 + 0.5 * np.log(5) + 3
    network = 5 + 3 / (1 + np.exp(-1)) - 2 / (1 + np.exp(-0.5))
    surface = 5 + 3 * np.exp(-1 / 2) - 2 * np.exp(-4.25 / 2)
    found = [model.predict({"pm": 3, "RH (%)": 60}) for model in MODELS]
    assert found == pytest.approx([formula, network, surface, 0.25 * formula + 0.75 * network])


@pytest.mark.filterwarnings("error")
def test_a_pole_or_a_bad_logarithm_stays_near_the_line():
    rows = {"pm": np.array([3.0, 3.0, -4.0]), "RH (%)": np.array([50, 50.001, 60])}
    assert FORMULA.predict(rows).tolist() == [5, 5 - 10, -9]
    assert FORMULA.predict({"pm": 3.0, "RH (%)": 50.0}) == 5


@pytest.mark.parametrize("model", MODELS)
def test_one_row_equals_that_row_of_many_and_missing_stays_missing(model):
    pm = np.append(np.linspace(1, 9, 5000), [np.nan, np.inf])
    many = model.predict({"pm": pm, "RH (%)": 70.0})
    singly = [model.predict({"pm": pm[row], "RH (%)": 70.0}) for row in (0, 4999, 5000)]
    np.testing.assert_allclose(singly, many[[0, 4999, 5000]], rtol=1e-12)
    assert np.flatnonzero(np.isnan(many)).tolist() == [5000, 5001]
    assert model.predict({"pm": pm[:0], "RH (%)": pm[:0]}).shape == (0,)


@pytest.mark.parametrize("model", MODELS)
def test_a_model_survives_json(model):
    assert msgspec.json.decode(msgspec.json.encode(model), type=Regression) == model


@pytest.mark.parametrize(
    ("model", "change"),
    [
        (FORMULA, {"inputs": ["pm"]}),
        (FORMULA, {"terms": [{"weight": 1, "factors": [{"type": "column", "index": -1}]}]}),
        (FORMULA, {"terms": [{"weight": 1, "factors": [{"type": "call", "function": "open"}]}]}),
        (NETWORK, {"thresholds": [1]}),
        (NETWORK, {"scale": [0, 1]}),
        (SURFACE, {"nodes": [[1], [2]]}),
        (MODELS[-1], {"shares": [1]}),
    ],
)
def test_parts_that_do_not_fit_are_refused_as_they_load(model, change):
    with pytest.raises(msgspec.ValidationError):
        msgspec.convert(msgspec.to_builtins(model) | change, Regression)
