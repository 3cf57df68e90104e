import csv
from dataclasses import replace

import numpy as np
import pytest

import ellipselex_simulate as lab
from ellipselex import Decoder, EllipselexError, Prompt, Question
from ellipselex.decoders.registry import method_names
from ellipselex.segmenters.registry import segmenter_names
from ellipselex_simulate.means import Mean
from ellipselex_simulate.report import plots
from ellipselex_simulate.report.styles import method_styles
from ellipselex_ui.commands.experiments import Run


@pytest.fixture(scope="module")
def run():
    dataset, conditions = lab.generate(6).sample(8), lab.grid(["ellipse-high", "ellipse-low"], channels=[0.1])
    return lab.simulate(dataset, conditions, score_at=[5, 12], outlines=False, workers=0), dataset


def test_the_report_gives_paired_differences_under_the_users_names(run, tmp_path, no_figures):
    names = {"ellipse-low": "Low <b>$x", "10% noise": "Noisy"}
    page = lab.write_report(*run, tmp_path, names=names).read_text("utf-8")
    assert "<td>Noisy</td><td>Low &lt;b&gt;$x minus ellipse-high</td>" in page and "ellipse-low" not in page
    line = next(csv.DictReader((tmp_path / "differences.csv").read_text("utf-8-sig").splitlines()))
    assert (line["method"], line["other_method"], line["measure"]) == ("ellipse-low", "ellipse-high", "f1_5")
    low, high = ([row.f1[0] for row in run[0].where(method=name)] for name in ("ellipse-low", "ellipse-high"))
    assert float(line["difference"]) == pytest.approx(np.mean(low) - np.mean(high), abs=1e-5)
    assert float(line["low_95"]) < float(line["difference"]) < float(line["high_95"])


@pytest.mark.parametrize(
    ("names", "cause"), [({"low": "Low"}, "choose from ellipse-high"), ({"ellipse-low": "ellipse-high"}, "same name")]
)
def test_a_name_for_nothing_or_for_two_methods_is_refused(run, tmp_path, names, cause):
    with pytest.raises(EllipselexError, match=cause):
        lab.write_report(*run, tmp_path, names=names)


def test_only_the_same_objects_are_paired_and_only_at_a_count_that_was_scored(run):
    high, low = lab.summarise(run[0]).values()
    with pytest.raises(EllipselexError, match="no score at 7, only at 5, 12"):
        high.lead_over(low, 7)
    with pytest.raises(EllipselexError, match="same objects"):
        high.lead_over(type(low)(low.rows[::-1], low.counts))


def test_a_legend_holds_long_names_whole_and_inside_the_figure():
    names = [f"Elliptical lexicon at {level} resolution (WWW, 2018)" for level in ("low", "high", "no", "any")]
    with plots.drawing():
        figure = plots.dots({"": {name: {"a": Mean(0.5, 0.4, 0.6, 9, 9)} for name in names}}, dict, {"a": "a"})
        figure.draw_without_rendering()
        (legend,) = figure.legends
        assert [text.get_text().replace("\n", " ") for text in legend.get_texts()] == names
        assert all(figure.bbox.contains(*corner) for corner in legend.get_window_extent().corners())


def test_old_and_new_names_may_hold_equals_signs():
    names = {"k-means:clusters=3,seed=1": "K-means, k=3", "bursts:0.1:3": "p=0.1", "guided + sam": "Ours"}
    assert Run(name=[f"{old}={new}" for old, new in names.items()]).names() == names
    with pytest.raises(EllipselexError, match="--name takes"):
        Run(name=["guided"])


def test_each_built_in_method_has_its_own_colour_in_any_company():
    everything = method_styles({name: name for name in (*method_names(), *segmenter_names())})
    assert len({style["color"] for style in everything.values()}) == len(everything)
    assert all(method_styles({"renamed": name})["renamed"] == style for name, style in everything.items())
    one, other = method_styles({"a": "k-means:clusters=2", "b": "k-means:clusters=3"}).values()
    assert one["color"] == other["color"] and one["marker"] != other["marker"] and one["ls"] != other["ls"]


def test_the_error_rate_met_counts_the_persons_mistakes_as_well_as_the_channels(shapes):
    conditions = lab.grid(["ellipse-low", "n-questions"], people=["imprecise"], channels=[0, 0.2])
    summaries = lab.summarise(lab.simulate(shapes.sample(4), conditions, score_at=[30], outlines=False, workers=0))
    clean, misjudged, flipped, _ = (
        [each.share_of_answers(column).value for column in ("wrong", "flips")] for each in summaries.values()
    )
    assert clean == [0, 0] and misjudged[0] > misjudged[1] == 0
    assert flipped[0] == flipped[1] == pytest.approx(0.2, abs=0.1)


def test_a_job_takes_the_answers_until_done_and_a_press_to_save_and_changes_no_other_figure(shapes):
    conditions = [lab.Condition("ellipse-high"), lab.Condition("ellipse-low", channel=0.2)]
    counted, plain = (
        lab.simulate(shapes.sample(4), conditions, score_at=[10], until_done=40, presses=most, workers=0)
        for most in (40, 0)
    )
    assert [replace(row, presses=None, saved_f1=None) for row in counted.rows] == plain.rows
    exact = counted.where(method="ellipse-high")
    saved = [row for row in exact if row.saved_f1 is not None]
    assert saved and all((row.presses, row.saved_f1) == (row.stopped_at + 1, row.stopped_f1) for row in saved)
    assert all(row.presses == 40 and row.stopped_f1 < 0.92 for row in exact if row not in saved)
    assert all(row.presses > row.stopped_at + 1 or row.presses == 40 for row in counted.where(method="ellipse-low"))
    high, low = lab.summarise(counted).values()
    assert low.presses_over(high).value == pytest.approx(low.presses().capped.value - high.presses().capped.value)
    assert lab.summarise(plain)[high.label].presses() is None


def test_a_method_whose_result_was_accepted_needs_no_press_to_save(shapes):
    class Sure(Decoder):
        offers_result = True

        def __init__(self, answers=0):
            self.answers = answers

        def ask(self, errors):
            return Question("point", (0, 0, 9, 9), point=(0, 0))

        def weigh(self, question, likelihoods):
            return Sure(self.answers + 1)

        def estimate(self):
            return Prompt(box=(0, 0, 9, 9))

        done = True
        accepted = property(lambda self: self.answers == 7)

    (row,) = lab.simulate(shapes.sample(1), [lab.Condition(lambda setup: Sure())], answers=2, workers=0).rows
    assert (row.presses, row.saved_f1) == (7, row.f1[-1])
