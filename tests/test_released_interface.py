"""The options and the calls that 0.3.0's manual names are still there. Take one out only with an upgrade step."""

import inspect
from pkgutil import resolve_name

import pytest
import typer

from ellipselex_ui.cli import app

EXPERIMENT = (
    "device download download-to image-ids images max-side method mirror out person regions-per-image sam sample "
    "scheduler seed seeds split workers"
)
WINDOW = "answers calibration detector error-rate input markers method out profile record refine sam seed"
OPTIONS = {
    "choose": "cache-dir chooser detector features member out pool revision sam selector steps train val voc workers",
    "evaluate": f"{EXPERIMENT} clicks degrade goal log no-by-hand protocol start",
    "export": "format",
    "fetch": "backbone detector dino from sam to",
    "fuse": "beta entropy out overwrite",
    "listen": "count input verbose",
    "score": "json truth",
    "segment": "background-point background-scribbles box ellipse list mask max-side method no-overlays out point "
    "scribbles weights",
    "select": f"{WINDOW} annotations device effort export label labels mend propose",
    "simulate": f"{EXPERIMENT} answers cache-dir channel detector effort no-outlines preset propose refine run-length "
    "score-at told until-done",
    "study": f"{WINDOW} targets",
    "train": "backbone batch-size device images learning-rate mask-values out overwrite seed size split steps "
    "tune-backbone validation",
}
# By module. `_` stands for an argument that the manual passes by its place.
CALLS = {
    "ellipselex": """
        Scene(_,max_side,models) Scene.prepare(_) Scene.resume(_,_) Scene.select(_,_,refine,error_rate,effort,taken)
        Scene.select(_,method,start,seed,wait) Selection.answer(_,_,confidence) Selection.undo(_) Selection.fork(_)
        Selection.pose(_,_) Selection.mask(_,full_size) Selection.join_evidence(_) Log.save(_,_) Question(_,_,area)
        Models(sam,detector,device,cache_dir,proposers,required) ErrorModel(yes_rate,no_rate) BZDecoder(_,error_rate)
        Prompt(points,background_points,box,ellipse,mask,scribbles,background_scribbles) segment(_,_,prompt)
        segmenter_names() fuse(_,entropy,beta) region_scores(_,_) read_label_maps(_) Chooser.load(_,models)
        Chooser.train(_,_,classes,members,selector,features,revision,steps,models,seed,pool) Chooser.choose(_,_,pool)
        Chooser.save(_,_) Decoder.ask(_,_) Decoder.weigh(_,_,_) Decoder.estimate(_)""",
    "ellipselex.store": """
        Store(_) Store.save(_,_,label,replaces) Store.prepare(_,_,_) Store.relabel(_,_,_) Store.remove(_,_)
        Store.restore(_,_) Store.objects(_,_,removed) Store.labels(_) Store.adopt(_,_,images_folder) Store.claim(_)
        Store.export(_,formats) Store.export_path(_,_) SavedObject.mask(_)""",
    "ellipselex.labels": "read_labels(_)",
    "ellipselex.calibration": "Calibration.fitted(_,_) Calibration.answer(_,_)",
    "ellipselex.fusion.consensus": "fusion_of(_)",
    "ellipselex.segmenters.base": "Partition(_)",
    "ellipselex.segmenters.options": "Range(_,_)",
    "ellipselex_devices": "Listener(_) Listener.poll(_) Listener.wait(_)",
    "ellipselex_simulate": """
        generate() load_dataset(_) Dataset.sample(_,_) grid(_,channels) Condition(_) simulate(_,_,score_at,out,workers)
        summarise(_) load_results(_) write_report(_,_) Contender(_,prompted) evaluate(_,_,degradations,clicks,out)
        rank(_) recommend(_) load_evaluation(_) train(_,_,_,options,progress) Options(steps) Channel.open(_,_)
        Channel.rates(_,_)""",
}


@pytest.mark.parametrize("command", OPTIONS)
def test_a_command_has_its_options(command):
    parameters = typer.main.get_command(app).commands[command].params
    known = {option for each in parameters for option in (*each.opts, *each.secondary_opts)}
    assert {f"--{name}" for name in OPTIONS[command].split()} <= known


@pytest.mark.parametrize("module", CALLS)
def test_a_modules_calls_take_their_arguments(module):
    for call in CALLS[module].split():
        name, _, listed = call.removesuffix(")").partition("(")
        arguments = listed.split(",") if listed else []
        keywords = dict.fromkeys(each for each in arguments if each != "_")
        inspect.signature(resolve_name(f"{module}:{name}")).bind(*["_"] * arguments.count("_"), **keywords)
