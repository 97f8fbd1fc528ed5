"""The virtual wearer's traits show in what it does."""

import numpy as np
import pytest

from prehend_host.simulate import Scenario, simulate
from support.rig import Rig


def perform(*overrides, seed=0, seconds=120):
    scenario = Scenario.load(
        "handi", task="breakfast", overrides=overrides, seed=seed, seconds=seconds
    )
    return simulate(scenario)


def test_its_envelope_is_the_stated_strength_and_crosses_to_the_other_site():
    trace = Rig("wearer.crosstalk=0.3", "wearer.fatigue_per_s=0").run(10, close=1)
    close, other = trace["emg.close"][200:].mean(), trace["emg.open"][200:].mean()
    assert close == pytest.approx(400, rel=0.2)  # The notches take a little.
    assert other / close == pytest.approx(0.3, rel=0.1)


def test_its_muscles_tire_and_recover():
    rig = Rig("wearer.fatigue_per_s=0.05")
    effort = rig.run(20, close=1)["emg.close"]
    assert effort[-400:].mean() < 0.55 * effort[100:500].mean()
    rig.run(120)
    assert rig.run(2, close=1)["emg.close"][100:].mean() > 1.4 * effort[-400:].mean()


def test_a_slip_costs_a_lap_of_the_list():
    sure = perform("switching.mode=fixed", "wearer.slip_rate=0").presses_by_change
    slipping = perform("switching.mode=fixed", "wearer.slip_rate=1").presses_by_change
    assert slipping[:5] == [presses + 10 for presses in sure[:5]]


def test_slower_reactions_get_less_done():
    assert perform("wearer.reaction_s=0.8").changes < 0.7 * perform().changes


def test_a_weak_unequal_cross_talking_wearer_needs_a_fitted_board():
    weak = ["wearer.close_uv=160", "wearer.open_uv=70", "wearer.crosstalk=0.2"]
    assert perform(*weak).steps_failed > 0
    fitted = perform(*weak, "sites.close.gain=1.5", "sites.open.gain=3", "switching.by=button")
    assert (fitted.steps_failed, fitted.faults) == (0, [])
    assert fitted.changes > 15


def test_the_seed_decides_everything(tmp_path):
    for name, seed in (("a", 1), ("b", 1), ("c", 2)):
        simulate(Scenario.load("handi", task="breakfast", seconds=5, seed=seed), tmp_path / name)
    a, b, c = (np.fromfile(tmp_path / name, np.uint8).tobytes() for name in "abc")
    assert a == b != c
