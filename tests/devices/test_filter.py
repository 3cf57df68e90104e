"""The filter, on a clock of the tests' own."""

import math
import random

import pytest

from ellipselex.calibration import Calibration
from ellipselex_devices import Decision, Filter, Signal, Tuning
from ellipselex_devices.filtering import Cue
from ellipselex_devices.signals import PhaseChange

BINDINGS = {"a": "yes", "b": "no", "c": "menu"}


def opened(*, endless=True, calibration=None, **tuning):
    made = Filter(Tuning(**tuning), BINDINGS, endless=endless, calibration=calibration)
    made.ask(0)
    return made


def press(control, start, length=0.1):
    return [Signal("edge", start, control, 1), Signal("edge", start + length, control, 0)]


def scores(start, values, *, kind="score", step=0.1):
    return [Signal(kind, start + n * step, value=value, continuous=True) for n, value in enumerate(values)]


def decisions(made, *groups, until=None):
    signals = sorted((signal for group in groups for signal in group), key=lambda signal: signal.time)
    for signal in signals:
        made.feed(signal)
    made.advance(until or signals[-1].time + 1)
    return [event for event in made.take() if isinstance(event, Decision)]


def choices(*arguments, **options):
    return [decision.choice for decision in decisions(*arguments, **options)]


@pytest.mark.parametrize("tuning", [{}, {"hold": 0.04}, {"accept": "release"}, {"repeat": 0.1, "refractory": 0.05}])
def test_ten_thousand_presses_with_bounce_and_auto_repeat_are_ten_thousand_answers(tuning):
    chance, time, signals, meant = random.Random(0), 0.0, [], []

    def edges(control, values, gap):
        nonlocal time
        for value in values:
            time += chance.uniform(0, gap)
            signals.append(Signal("edge", time, control, value))

    for _ in range(10_000):
        control = chance.choice("ab")
        meant.append(BINDINGS[control])
        time += chance.uniform(0.12, 0.5)
        edges(control, [1, 0] * chance.randrange(4) + [1], 0.004)
        time += 0.06
        edges(control, chance.choice([[1], [0, 1]]) * chance.choice([0, 0, 8]), 0.03)  # both ways of repeating
        edges(control, [0, 1] * chance.randrange(4) + [0], 0.004)
    assert choices(opened(**tuning), signals) == meant


def test_debouncing_delays_nothing_and_a_hold_just_its_time():
    assert decisions(opened(), press("a", 1))[0].time == 1
    (held,) = decisions(opened(hold=0.3), press("b", 1, 0.29), press("a", 2, 0.5))
    assert (held.choice, held.time) == ("yes", 2.3)


def test_repeat_is_for_the_same_switch_and_refractory_for_any():
    presses = press("a", 1), press("a", 1.3), press("b", 1.6), press("a", 2.1)
    assert choices(opened(repeat=1), *presses) == ["yes", "no", "yes"]
    assert choices(opened(refractory=1), *presses) == ["yes", "yes"]


def test_a_switch_that_is_down_at_the_start_or_after_a_loss_must_be_released_first():
    levels = [Signal("level", time, "a", down) for time, down in enumerate([1, 1, 0, 1, 1, 1, 1], 1)]
    cable = [Signal("lost", 5.2, "gone"), Signal("found", 5.4)]
    assert [decision.time for decision in decisions(opened(), levels, cable)] == [4]


@pytest.mark.parametrize("tuning", [{}, {"hold": 0.3}, {"accept": "release"}, {"scheme": "tap"}])
def test_a_press_begun_before_the_question_does_not_answer_it(tuning):
    made = Filter(Tuning(**tuning), BINDINGS)
    down, up = press("b", 0.9, 1)
    made.feed(down)
    made.ask(1)
    assert choices(made, [up, Signal("token", 2, "b", age=1.5)], press("a", 3, 0.4), press("b", 4, 1)) == ["yes"]


def test_a_scan_takes_what_was_lit_when_the_press_began_and_allows_for_a_late_one():
    for start, choice in (0.5, "yes"), (1.1, "yes"), (1.2, "no"), (1.9, "no"), (2.5, "yes"):
        assert choices(opened(scheme="scan", scan=1, hold=0.4), press("b", start, 0.5)) == [choice]
    assert opened(scheme="scan", scan=1).cue(1.25)[:3] == ("respond", 0.75, "no")


def test_a_scan_serves_any_choices_and_a_third_switch_passes_through():
    made = opened(scheme="scan", scan=1)
    made.ask(0, ["undo", "skip", "quit"])
    assert choices(made, press("a", 2.5), press("c", 3)) == ["quit", "menu"]


def test_silence_pauses_a_scan_and_the_press_that_ends_the_pause_is_no_answer():
    made = opened(scheme="scan", scan=1, endless=False)
    assert choices(made, until=1000) == [] and made.phase == "pause"
    assert choices(made, press("a", 1000), press("a", 1001.5)) == ["no"]
    never = opened(scheme="scan", idle=0)
    never.advance(1e6)
    assert never.phase == "respond"


def test_the_last_item_of_a_scan_stays_lit_until_no_press_can_be_late_for_it():
    made = opened(scheme="scan", scan=1, idle=1, late=0.3, endless=False)
    assert made.cue(2.2).choice == "no" and choices(made, press("a", 2.2)) == ["no"]


def test_a_tap_is_yes_and_a_hold_is_no_before_it_ends():
    tap, hold = decisions(opened(scheme="tap"), press("a", 1, 0.5), press("a", 3, 5))
    assert (tap.choice, hold.choice, hold.time) == ("yes", "no", 3.6)


def test_only_signal_from_the_respond_period_counts():
    made = opened(look=2, respond=1, rest=1, endless=False)
    delayed = [Signal("score", 2.05, value=-99, age=0.2)]
    signals = scores(0.05, [-9] * 20 + [1, math.nan, 3, math.inf, 2] * 2 + [-9] * 30)
    (decision,) = decisions(made, signals, delayed)
    assert (decision.choice, decision.score, decision.time) == ("yes", 2, 3)


@pytest.mark.parametrize("signals", [[], scores(0, [math.nan] * 99), scores(0, [0.0] * 99)])
def test_nan_and_silence_repeat_the_trial_and_then_pause(signals):
    made = opened(look=1, respond=2, rest=0.5, endless=False)
    for signal in signals:
        made.feed(signal)
    made.advance(100)
    events = made.take()
    assert all(isinstance(event, PhaseChange) for event in events)
    assert [event.phase for event in events] == [*["look", "respond", "rest"] * 2, "look", "respond", "pause"]


def test_a_continuous_score_must_return_to_neutral():
    values = [0, 1.2, 0.9, 1.3, 0.6, 2, 0.2, 0.1, 1.5, -1.5, math.nan, -2, -0.9, 0]
    assert choices(opened(), scores(0, values)) == ["yes", "yes", "no"]


def test_a_continuous_score_waits_for_the_person_to_read_by_default():
    assert choices(opened(endless=False), scores(0, [0, -3, 0] * 5 + [0, 0, 3])) == ["yes"]


def confidences(values, kind, **options):
    signals = [Signal(kind, time, value=value) for time, value in enumerate(values, 1)]
    return [decision.confidence for decision in decisions(opened(**options), signals)]


def test_uncalibrated_scores_keep_their_order_and_lose_their_scale():
    values = [2, -1, 3, -2, 40]
    modest = confidences(values, "score")
    assert confidences([1000 * value for value in values], "odds") == pytest.approx(modest)
    assert modest[1] < modest[3] < modest[2] < modest[4] < 0.901
    assert confidences([1e9, *[1, -1] * 10], "score")[-1] > 0.7, "an artefact is soon outweighed"
    assert confidences([0.2], "odds") == pytest.approx([0.55], abs=0.001)
    assert confidences([2], "score", calibration=Calibration(1.5, 0)) == pytest.approx([0.953], abs=0.001)


def test_babble_pauses_until_it_stops():
    made = opened(endless=False)
    assert len(choices(made, [Signal("token", n / 500, "a") for n in range(1, 999)], until=2)) == 1
    made.ask(2)
    assert choices(made, [Signal("token", 2.5, "a")], until=2.6) == [] and "faster" in made.cue(2.6).reason
    assert choices(made, [Signal("token", 4, "b")]) == ["no"]


def test_whatever_happens_a_question_gets_at_most_one_answer_and_from_its_own_time():
    chance, answered = random.Random(1), 0
    for _ in range(150):
        options = {"look": [None, 0.4], "respond": [0, 1], "rest": [0, 0.3], "hold": [0, 0.1], "scan": [0.5]}
        options |= {"scheme": ["two", "scan", "tap"], "accept": ["press", "release"], "debounce": [0, 0.05]}
        made = opened(endless=False, **{name: chance.choice(values) for name, values in options.items()})
        asked = time = 0.0
        for _ in range(200):
            time += chance.expovariate(5)
            kind = chance.choice(["edge", "edge", "level", "token", "score", "odds", "found", "found", "lost"])
            value = chance.choice([0, 1]) if kind in ("edge", "level") else chance.choice([-2, 0, 2, math.nan])
            made.feed(Signal(kind, time, chance.choice("abz"), value, chance.choice([0, 0.3]), chance.random() < 0.5))
            for decision in (event for event in made.take() if isinstance(event, Decision)):
                assert asked is not None and decision.began >= asked + (made.tuning.look or 0) - 1e-9
                asked, answered = None, answered + 1
            if chance.random() < 0.1:
                made.ask(asked := time)
    assert answered > 300


WITH_MENU = "yes", "no", "menu"


@pytest.mark.parametrize(("tuning", "at"), [({"wait": 4}, 4), ({"scheme": "tap"}, 10)])
def test_a_question_stays_open_through_a_rest(tuning, at):
    made = opened(endless=False, **tuning)
    assert not made.cue(99).has_rested, "there is no menu"
    made.ask(0, WITH_MENU)
    assert [made.cue(time).has_rested for time in (at - 0.01, at)] == [False, True]
    assert choices(made, press("a", at - 0.05)) == ["yes"]


def test_missed_trials_lead_to_the_menu_once_where_there_is_one():
    made = opened(endless=False, respond=1, rest=1)
    made.ask(0, WITH_MENU)
    assert [(decision.choice, decision.time) for decision in decisions(made, until=100)] == [("menu", 5)]
    made.ask(100)
    assert choices(made, until=1000) == []


def test_waiting_for_the_menu_can_be_turned_off():
    never = opened(wait=0, endless=False)
    never.ask(0, WITH_MENU)
    assert choices(never, until=1e6) == [] and never.cue(1e6) == Cue("respond")


def test_a_scan_has_the_menu_as_an_item_and_a_slow_person_more_time_to_be_late():
    for start, choice, delay in (1.4, "yes", 1.4), (1.6, "no", 0.6), (2.9, "menu", 0.9):
        made = opened(scheme="scan", scan=1, late=0.5, endless=False)
        made.ask(0, WITH_MENU)
        (decision,) = decisions(made, press("a", start))
        assert (decision.choice, decision.delay) == (choice, pytest.approx(delay))


def test_any_control_can_be_asked_for_and_is_then_not_left_held():
    made = opened(scheme="scan", endless=False)
    for start in 0, 10:
        made.ask(start, ["any"])
        assert [decision.control for decision in decisions(made, press("z", start + 1))] == ["z"]


def test_a_third_switch_is_no_no_to_a_program_that_asks_for_yes_or_no():
    (decision,) = decisions(opened(), press("c", 1))
    assert decision.answer.chance_yes == 0.5


def test_a_score_picks_an_item_of_a_scan_in_timed_trials_too():
    made = opened(scheme="scan", scan=1, look=0, respond=2, endless=False)
    made.ask(0, ["0", "1", "2"])
    assert choices(made, scores(0, [0] * 25 + [3, 3, 0]), until=4) == ["2"]
