"""The contract of the table of offers: each row is solved within its limits, and nothing else gets past it."""

import itertools
from fractions import Fraction

import mpmath
import pytest
import solving
import sympy as sp

import numerics
from derivations import Activation, Cost, Discrete, Model
from derivations.checks.spectra import marchenko_pastur
from derivations.symbols import kappa, z
from numerics import InputError
from numerics.api import offers
from numerics.api.offers import OFFERS, REFUSALS, Combination
from numerics.engine.quadrature.spectrum import Eigenvalues
from numerics.problems import replicons

FUNCTIONS = {
    "energy": numerics.ground_state,
    "free_energy": numerics.finite_temperature,
    "capacity": numerics.capacity,
}
KINDS = (
    offers.SPHERE + offers.DISCRETE,
    offers.IID + offers.SPECTRUM,
    offers.ANY_LOSS + offers.TREE,
    offers.ANSATZES,
)
EVERY = [Combination(*parts) for parts in itertools.product(FUNCTIONS, *KINDS)]
# For discrete weights "1rsb" and "frozen" are one ansatz, which the table lists under one of its names.
SYNONYMS = {("energy", "1rsb"), ("capacity", "1rsb"), ("free_energy", "frozen")}
REFUSED = [
    combination
    for combination in EVERY
    if not offers.offer_for(combination)
    and not (combination.weights == "discrete" and (combination.quantity, combination.ansatz) in SYNONYMS)
]
COSTS = {
    "paper": "step",
    "tree": "step",
    "piecewise quadratic": "Min(1, Max(0, kappa - z))",
    "smooth": "log(1 + exp(4*(kappa - z)))",
}


def options(combination, margin=None):
    quantity, weights, data, loss, ansatz = combination
    clustered = quantity == "capacity" and weights == "spherical"  # at κ ≥ 0 every ansatz is RS
    return {
        **{"energy": {"alpha": 6}, "free_energy": {"alpha": 4, "beta": 6}, "capacity": {}}[quantity],
        **({"alpha": "1/2"} if (quantity, weights, ansatz) == ("energy", "discrete", "rs") else {}),
        "ansatz": ansatz,
        "weights": "binary" if weights == "discrete" else weights,
        "spectrum": [1, 2] if data == "spectrum" else data,
        "cost": COSTS[loss],
        **({"tree": "square"} if loss == "tree" else {}),
        "kappa": margin if margin is not None else "-1/2" if clustered else "1/4",
    }


def examples():
    """For each offer and each kind of weights, data and loss in it, its first ansatz that means itself."""
    for offer in OFFERS:
        for weights, data, loss in itertools.product(offer.weights, offer.data, offer.losses):
            combination = Combination(
                *offer.quantities, weights, data, loss, offer.ansatzes[-(len(offer.ansatzes) == 2)]
            )
            if (combination.quantity, loss) != ("capacity", "smooth"):  # the logistic cost has no least value
                margin = "-1/4" if offer.margins[1] == 0 else None
                yield pytest.param(offer, combination, margin, id="-".join(combination))


def test_every_combination_has_an_offer_or_a_reason():
    assert all(len(offers.reason_against(combination)) > 20 for combination in REFUSED)
    assert {offers.reason_against(combination) for combination in REFUSED} == {row.reason for row in REFUSALS}


@pytest.mark.slow
def test_what_is_not_offered_is_refused_with_its_reason():
    for combination in REFUSED:
        if (combination.quantity, combination.loss) == ("free_energy", "tree"):
            continue  # only the command line can ask for it, and test_tree does
        with pytest.raises(InputError) as caught:
            FUNCTIONS[combination.quantity](**options(combination))
        assert offers.reason_against(combination)[3:] in str(caught.value)


@pytest.mark.parametrize(("offer", "combination", "margin"), list(examples()))
def test_an_offer_states_its_limits(offer, combination, margin):
    function, given = FUNCTIONS[combination.quantity], options(combination, margin)
    with pytest.raises(InputError, match=f"^digits.* {offer.most_digits}\\b"):
        function(**given, digits=offer.most_digits + 1)
    if offer.alpha:
        with pytest.raises(InputError, match=r"^alpha"):
            function(**given | {"alpha": Fraction(offer.alpha[1]) * 2})
    if not offer.certifiable and combination.quantity != "free_energy":
        with pytest.raises(InputError, match=r"^certify is not offered"):
            function(**given, certify=True)


@pytest.mark.slow
@pytest.mark.parametrize(("offer", "combination", "margin"), list(examples()))
def test_an_offer_is_kept(offer, combination, margin):
    function, given = FUNCTIONS[combination.quantity], options(combination, margin)
    short = function(**given, digits=4)
    longer = function(**given, digits=6, **({"certify": True} if offer.certifiable else {}))
    value, better = (getattr(record, combination.quantity) for record in (short, longer))
    assert value and abs(value / better - 1) < 1e-3 and short.status == longer.status
    assert not offer.certifiable or abs(longer.lower / better - 1) < 1e-5 and longer.lower <= longer.upper


def numbers(record):
    return {
        name: value
        for name, value in record.to_dict().items()
        if name not in ("cost", "activation", "kappa", "weights")
    }


SPELLINGS = [
    ({}, {"cost": "Heaviside(-z)"}),
    ({}, {"cost": "(1 - sign(3*z))/2"}),
    ({}, {"activation": "2*Heaviside(z) - 1"}),
    (
        {"kappa": "1/2", "weights": "binary"},
        {"cost": "Piecewise((0, 2*z > 1), (1, True))", "weights": "binary"},
    ),
    ({"weights": "binary"}, {"weights": "1,-1", "cost": "Heaviside(-z)"}),
    ({"cost": "hinge", "kappa": 1}, {"cost": "(Abs(1 - z) + 1 - z)/2"}),
    ({"cost": "logistic", "kappa": 1}, {"cost": "1 - z + log(1 + exp(z - 1))"}),
    ({"activation": "window", "weights": "ternary"}, {"activation": "sign(1 - z^2)", "weights": "0,1,-1"}),
]


@pytest.mark.slow
@pytest.mark.parametrize(("named", "spelt"), SPELLINGS, ids=lambda model: " ".join(map(str, model.values())))
def test_equal_models_get_equal_answers(named, spelt):
    one, other = (numerics.ground_state(4, **model, digits=8) for model in (named, spelt))
    assert numbers(one) == numbers(other)
    one, other = (numerics.simulate(3, dimension=6, samples=3, seed=1, **model) for model in (named, spelt))
    assert numbers(one) == numbers(other) and one.search != "annealing"


@pytest.mark.slow
def test_a_spelt_step_has_the_limits_of_the_named_one():
    spelt = numerics.ground_state("1e6", cost="Heaviside(-z)", digits=8, certify=True)
    assert numbers(spelt) == numbers(numerics.ground_state("1e6", digits=8, certify=True))


def test_equal_functions_are_equal_models():
    ramp = Model(loss=Cost(sp.Min(1, sp.Max(0, kappa - z))), margin=1)
    assert ramp == Model(loss=Cost(sp.Max(0, 1 - z) - sp.Max(0, -z))) != Model(loss=Cost(sp.Max(0, 1 - z)))
    assert Model(Discrete((1, -1.0)), Activation(sp.sign(z))) == Model(Discrete((-1, 1)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("function", "given", "scaled", "digits"),
    [
        pytest.param(numerics.ground_state, {"ansatz": "2rsb"}, {}, 12, marks=pytest.mark.slow),
        pytest.param(numerics.ground_state, {"ansatz": "full"}, {}, 5, marks=pytest.mark.slow),
        pytest.param(
            numerics.ground_state, {"ansatz": "1rsb", "spectrum": [1, 2, 30]}, {}, 12, marks=pytest.mark.slow
        ),
        pytest.param(
            numerics.finite_temperature,
            {"ansatz": "1rsb", "beta": 9},
            {"beta": 3},
            12,
            marks=pytest.mark.slow,
        ),
        (numerics.ground_state, {"ansatz": "1rsb", "certify": True}, {}, 12),
    ],
)
def test_three_times_the_step_costs_three_times_as_much(function, given, scaled, digits):
    """It has no known seeds, so this sets the general search against the paper's."""
    plain = function(4, kappa="1/2", **given, digits=digits)
    tripled = function(4, cost="3*Heaviside(1/2 - z)", **given | scaled, digits=digits)
    assert abs(tripled.energy / plain.energy - 3) < 10.0 ** (2 - digits)


@pytest.mark.slow
def test_the_postulated_replicon_of_a_spectrum_is_negative_where_one_step_gains():
    def state(alpha, ansatz):
        return numerics.ground_state(
            alpha, ansatz, cost="squared-hinge", kappa="-1/2", spectrum=[1, 2], digits=12
        )

    assert state(8, "rs").status == "bound" and state(8, "1rsb").energy > state(8, "rs").energy


@pytest.mark.slow
@pytest.mark.parametrize(("alpha", "margin"), [(8, "-1/2"), (4, "1")])
def test_the_postulated_replicon_is_that_of_independent_data_for_their_spectrum(alpha, margin):
    nodes, weights = zip(*marchenko_pastur(alpha)[1:], strict=True)
    law = Eigenvalues([Fraction(node / alpha) for node in nodes], list(map(Fraction, weights)))
    loss = Cost(sp.Max(0, kappa - z) ** 2 / 2)
    general, direct = (
        replicons.ground_state(setup, solving.solution(setup, "energy", "rs", alpha), 12)
        for setup in (solving.setup(kappa=margin, spectrum=spectrum, loss=loss) for spectrum in (law, None))
    )
    assert (general > 0) == (direct > 0) == (margin == "1") and abs(general - direct) < 1e-8


@pytest.mark.slow
def test_the_replicon_of_a_record():
    """At Gardner's capacity it is 1 − αP, with the share P = H(−κ) of the samples on the margin."""
    record = numerics.capacity("rs", kappa="1/2")
    assert abs(numerics.replicon(record, places=12) - (1 - record.capacity * mpmath.ncdf(0.5))) < 1e-12
    assert numerics.replicon(numerics.ground_state(4, "rs")) == -mpmath.inf
    line = numerics.instability(5)
    assert abs(numerics.replicon(numerics.finite_temperature(line.alpha, 5))) < 1e-6


@pytest.mark.parametrize(
    ("call", "reason"),
    [
        (lambda: numerics.replicon(4), "^record must be"),
        (lambda: numerics.replicon(numerics.ground_state(1)), "above the capacity"),
        (
            lambda: numerics.replicon(numerics.ground_state(4, "rs", spectrum="orthogonal")),
            "independent data",
        ),
        (lambda: numerics.replicon(numerics.ground_state(4, "rs"), level=1), "^level must be 0"),
        (lambda: numerics.step_gain(numerics.ground_state(4, "rs"), 1), "frozen"),
        (lambda: numerics.field_maximum("q**2"), "^covariance"),
        (lambda: numerics.matched_complexity(1), "^log_alpha"),
        (lambda: numerics.frozen_slopes([1]), "^overlaps"),
    ],
)
def test_what_a_chapter_calls_refuses_bad_input(call, reason):
    with pytest.raises(InputError, match=reason):
        call()
