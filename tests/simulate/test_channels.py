import numpy as np
import pytest

from ellipselex import EllipselexError
from ellipselex_simulate.simulation.channels import as_channel


def flips(spec, meant, answers=40, objects=600):
    rng, channel = np.random.default_rng(0), as_channel(spec)
    opened = (channel.open(rng) for _ in range(objects))
    return np.array([[transmit(meant) != meant for _ in range(answers)] for transmit in opened])


@pytest.mark.parametrize("spec", [0, 0.1, "5%", "asymmetric:0.3:0.02", "bursts:0.2:4", "fatigue:0:0.3:20"])
def test_a_channel_flips_at_the_rates_that_it_states(spec):
    channel = as_channel(spec)
    assert (flips(spec, True).mean(), flips(spec, False).mean()) == pytest.approx(channel.rates(40), abs=0.015)
    assert as_channel(str(channel)) == channel


def test_asymmetric_names_the_rate_of_a_lost_yes_first():
    assert flips("asymmetric:0.3:0", True).any()
    assert not flips("asymmetric:0.3:0", False).any()


def test_bursts_have_their_mean_length():
    wrong = flips("bursts:0.1:4", True, answers=40_000, objects=1)[0]
    assert wrong.sum() / (wrong[1:] & ~wrong[:-1]).sum() == pytest.approx(4, rel=0.1)


def test_fatigue_rises_and_then_holds():
    rates = flips("fatigue:0:0.4:21", True, objects=1500).mean(axis=0)
    assert rates[[0, 10, 20, 39]] == pytest.approx([0, 0.2, 0.4, 0.4], abs=0.035)


@pytest.mark.parametrize("spec", ["10", -0.1, 0.5, "nan", "bursts", "bursts:0.1:0", "asymmetric:a:b", "static:1", ""])
def test_a_bad_channel_is_refused(spec):
    with pytest.raises(EllipselexError, match=r"channel|burst"):
        as_channel(spec)


def bci_answers(spec, objects=60, answers=100):
    """What arrives when yes is meant."""
    opened = (as_channel(spec).open(np.random.default_rng(seed)) for seed in range(objects))
    return [transmit(True) for transmit in opened for _ in range(answers)]


def bits(spec):
    return 1 + np.log2([answer.chance_yes for answer in bci_answers(spec)]).mean()


def test_the_bcis_readings_meet_the_same_scores_and_a_quarter_are_wrong():
    hard = bci_answers("bci-hard")
    assert np.mean(hard) == pytest.approx(0.75, abs=0.015)
    assert hard == [answer.yes for answer in bci_answers("bci-soft:3")]


def test_overconfidence_harms_only_when_it_is_believed():
    hard = 1 + 0.75 * np.log2(0.75) + 0.25 * np.log2(0.25)
    assert bits("bci-soft") > 1.3 * hard and bits("bci-soft:3") < 0.5 * hard
    assert bits("bci-cautious:3") > 1.2 * hard
    assert bits("bci-calibrated:3") > 0.92 * bits("bci-soft")


@pytest.mark.parametrize("spec", ["bci-hard", "bci-soft:3", "bci-cautious", "bci-calibrated:3:40"])
def test_a_bci_channel_reads_back_from_its_name(spec):
    assert as_channel(str(as_channel(spec))) == as_channel(spec)
