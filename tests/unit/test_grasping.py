"""Holding, letting go, and the order in which the fingers move."""

import itertools

import numpy as np
import pytest

from prehend.board import load_board
from prehend.core.frame import Button
from support.rig import INDEX, MIDDLE, ROTATION, THUMB, Rig, travel

NAMES = [function.name for function in load_board("handi").functions]


def collides(flexion):
    """From true positions: fingers sweep under a flexed thumb, or it turns among flexed digits."""
    moving, flexed = np.abs(np.diff(flexion, axis=0)) > 0.002, flexion[1:] > 0.45
    off_the_palm = flexion[1:] < 0.97
    fingers_move = (moving & off_the_palm)[:, [INDEX, MIDDLE]].any(axis=1)
    return (fingers_move & flexed[:, THUMB]) | (moving[:, ROTATION] & flexed[:, 1:].any(axis=1))


def test_no_change_between_any_two_closed_grips_collides():
    rig = Rig("switching.mode=fixed", "wearer.fatigue_per_s=0")
    for pair in itertools.permutations(NAMES, 2):
        for name in pair:
            if name != rig.function:
                rig.select(name)
                trace = rig.run(2.8, close=1)
                assert not collides(trace["flexion"]).any(), pair
                assert rig.limb.flexion == pytest.approx(rig.board.shapes[name].closed, abs=0.04)
                rig.run(0.4)
    assert not rig.faults


def test_the_collision_check_sees_joints_that_move_all_at_once():
    rig = Rig(*(f"joints.{name}.clear=1" for name in load_board("handi").joints))
    assert collides(rig.run(2, close=1)["flexion"]).any()


def test_a_fist_on_nothing_is_not_holding_though_it_draws_current():
    rig = Rig()
    trace = rig.run(3, close=0.9)
    assert rig["index.current"] > rig.board.holding.on_ma
    assert not trace["holding"].any()
    rig.run(0.5)
    rig.tap(Button.SWITCH)
    rig.tap(Button.SWITCH)
    assert rig.function == "tripod"


def test_fingertips_that_meet_in_a_pinch_are_not_holding():
    rig = Rig()
    rig.select("pinch")
    rig.run(1.5, open=0.7)
    rig.limb.place_object({INDEX: 0.56})
    assert not rig.run(2, close=0.9)["holding"].any()
    assert rig["index.current"] > rig.board.holding.on_ma


@pytest.mark.parametrize("signal", [{"press": Button.SWITCH}, {"close": 0.9, "open": 0.9}])
def test_the_grip_never_changes_while_holding(signal):
    rig = Rig()
    rig.grip_object()
    tones = rig.run(0.3, **signal)["command"]["tone_hz"]
    rig.run(1)
    assert (rig.function, rig["presses"]) == ("power", 1)
    assert rig.limb.holds_object
    assert 0 < tones.max() < 500


@pytest.mark.parametrize(("effort", "seconds"), [(0.22, 3), (1, 0.1)])
def test_a_weak_or_brief_opening_signal_does_not_let_go(effort, seconds):
    rig = Rig()
    rig.grip_object()
    traces = rig.run(seconds, open=effort), rig.run(1)
    assert min(trace["intent"].min() for trace in traces) < 0
    assert max(map(travel, traces)) < 0.005
    assert rig.limb.holds_object


def test_a_firm_sustained_signal_lets_go():
    rig = Rig()
    rig.grip_object()
    rig.run(1.5, open=0.7)
    assert not rig.limb.holds_object
    assert not rig["holding"]
    assert rig.limb.flexion[INDEX] < 0.02


def test_holding_outlasts_a_current_between_its_two_thresholds():
    rig = Rig()
    rig.grip_object()
    limb = rig.limb.state
    for squeezed_ticks, holds in ((38, True), (-5, False)):
        spans = limb.span_ticks[1:6]
        goals = (limb.goal[1:6] - limb.open_ticks[1:6]) / spans
        limb.obstacle[1:6] = goals - squeezed_ticks / np.abs(spans)
        rig.limb.state.thing = 0
        rig.run(1)
        currents = [rig[f"{name}.current"] for name in list(rig.board.joints)[1:]]
        assert max(currents) < rig.board.holding.on_ma
        assert rig["holding"] == holds


def test_an_opening_signal_frees_what_a_forming_grip_caught():
    rig = Rig()
    rig.select("lateral")
    rig.limb.place_object({INDEX: 0.5, MIDDLE: 0.5})
    assert rig.run(4, open=0.8)["holding"].any()
    assert rig.limb.flexion[1:].max() < 0.02


def test_closing_a_slightly_loosened_fist_never_opens_the_thumb():
    rig = Rig()
    rig.run(2, close=0.9)
    rig.run(0.5)
    rig.run(1, open=0.3, until=lambda: rig.limb.flexion[THUMB] < 0.7)
    rig.run(0.5)
    thumb = rig.run(1, close=0.9)["flexion"][:, THUMB]
    assert 0.5 < thumb[0] == thumb.min() < 0.7 < thumb[-1]
