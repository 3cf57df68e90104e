import numpy as np
import pytest
from skimage import data

from ellipselex import Ellipse, EllipselexError, Log, Models, Prompt, Scene, segment
from ellipselex.geometry import Patch
from ellipselex.masks import count_specks
from ellipselex.metrics import f1
from ellipselex.models import runtime
from ellipselex.models.hub import model_folder
from ellipselex.models.inference import detections, sam_encoding
from ellipselex.models.loading import loaded
from ellipselex.models.sam import SamEncoder, SamEncoding, sam_decoder
from ellipselex.models.sam_prompts import SamPrompt
from ellipselex_simulate import ExactPerson

CUP = (18, 172, 305, 412)


def answer_for(truth, selection, count):
    person = ExactPerson(Patch.of(truth), np.random.default_rng(0))
    for _ in range(count):
        selection.answer(person.answer(selection.question))


@pytest.fixture(scope="module")
def cup(coffee, cup_rim):
    mask = segment(coffee, "sam", prompt=Prompt(box=CUP, points=((145, 290), (230, 300)))) > 0
    assert mask[cup_rim].mean() > 0.95 and not mask[300, 130:200].any()  # the saucer is left out
    return mask


def test_the_detector_finds_the_cup(coffee):
    found = detections(coffee, coffee.models.detector)
    assert found["scores"][0] > 0.9 and found["classes"][0] == 47  # COCO's number for a cup
    assert found["boxes"][0] == pytest.approx(CUP, abs=25)


def test_sam_refines_a_rough_ellipse(coffee, cup):
    rough = Ellipse(150, 295, 1.57, 140, 0.85)
    mask = segment(coffee, "sam", prompt=Prompt(ellipse=rough)) > 0
    assert f1(mask, cup) > max(0.93, f1(rough.mask(coffee.shape), cup))
    assert count_specks(mask) == 0


def test_sam_from_a_click_and_from_nothing(coffee, cup_rim):
    mask = segment(coffee, "sam", prompt=Prompt(points=((145, 290),))) > 0
    assert mask[145, 290] and mask.mean() < 0.3
    with pytest.raises(EllipselexError, match="needs a prompt"):
        segment(coffee, "sam")


def test_guided_gets_the_cup_in_few_answers(coffee, cup):
    """Over several seeds: the models' rounding, which follows the processor and its threads, changes any one run."""
    counts, scores = [], []
    for seed in range(7):
        selection = coffee.select(error_rate=0, seed=seed)
        while not selection.done and len(selection.answers) < 30:
            answer_for(cup, selection, 1)
        assert count_specks(selection.mask()) == 0
        counts.append(len(selection.answers))
        scores.append(f1(selection.mask(), cup))
    assert np.median(counts) <= 11 and np.median(scores) > 0.95


def test_guided_gets_what_no_detector_knows(coffee):
    crema = Ellipse(143, 288, 0, 82, 0.58).mask(coffee.shape)
    scores = []
    for seed in range(5):
        selection = coffee.select(error_rate=0, seed=seed)
        answer_for(crema, selection, 15)
        scores.append(f1(selection.mask(), crema))
    assert np.median(scores) > 0.9


def test_the_first_offer_of_a_cutout_has_its_legs_and_no_grass_between_them(coffee):
    horse = ~data.horse()
    grass = data.grass()[: horse.shape[0], : horse.shape[1], None] * (0.5, 1, 0.4)
    question = Scene(np.where(horse[..., None], (120, 60, 30), grass).astype(np.uint8)).select(task="cutout").question
    assert question.kind == "match" and f1(question.area, horse) > 0.975


def test_evidence_joins_late_and_the_log_replays(coffee, cup):
    selection = coffee.select(wait=False)
    answer_for(cup, selection, 4)
    on_show, without = selection.question, Log.loads(selection.log.dumps())
    assert selection.refine == "grabcut" and np.array_equal(coffee.resume(without).mask(), selection.mask())
    assert selection.join_evidence() and not selection.join_evidence()
    assert selection.refine == "sam" and selection.question == on_show
    selection.undo()
    answer_for(cup, selection, 9)
    resumed = coffee.resume(Log.loads(selection.log.dumps()))
    assert resumed.question == selection.question and np.array_equal(resumed.mask(), selection.mask())


def test_guided_gets_the_cup_when_the_models_join_late(coffee, cup):
    scores = []
    for seed in range(5):
        selection = coffee.select(wait=False, error_rate=0, seed=seed)
        answer_for(cup, selection, 8)
        selection.join_evidence()
        answer_for(cup, selection, 6)
        scores.append(f1(selection.mask(), cup))
    assert np.median(scores) > 0.9


def test_the_disk_cache_gives_the_same_without_the_encoder(coffee, tmp_path, monkeypatch):
    models = Models(cache_dir=tmp_path, detector=None, required=True)
    first = Scene(coffee.image[:7, :300], models=models).select()
    monkeypatch.setattr(SamEncoder, "encode", None)
    second = Scene(coffee.image[:7, :300], models=models).select()
    for yes in [True, False, False] * 4:
        assert first.question == second.question
        first.answer(yes), second.answer(yes)
    assert np.array_equal(first.mask(), second.mask())


def test_bfloat16_gives_the_same_mask(coffee, monkeypatch):
    if not runtime.has_bfloat16():
        pytest.skip("this processor has no bfloat16")
    [reduced] = sam_encoding(coffee).decode([SamPrompt(window=CUP, box=CUP)])
    monkeypatch.setattr(runtime, "has_bfloat16", lambda: False)
    folder = model_folder(coffee.models.sam)
    encoding = SamEncoding(
        loaded(sam_decoder, folder, None), SamEncoder(folder, None).encode(coffee.image), coffee.shape
    )
    [full] = encoding.decode([SamPrompt(window=CUP, box=CUP)])
    assert not np.array_equal(full.logits, reduced.logits)
    assert f1(full.logits[1] > 0, reduced.logits[1] > 0) > 0.99


def test_a_model_of_another_kind_or_a_bad_device_is_named(coffee):
    with pytest.raises(EllipselexError, match="does not hold a SAM 2"):
        Scene(coffee.image, models=Models(sam=coffee.models.detector)).prepare()
    with pytest.raises(EllipselexError, match="device 'abacus'"):
        Scene(coffee.image, models=Models(device="abacus")).prepare()
