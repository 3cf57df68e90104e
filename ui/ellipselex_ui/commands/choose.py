"""`ellipselex choose`: algorithm selection for semantic segmentation."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ellipselex.errors import EllipselexError
from ellipselex.extras import require_research
from ellipselex.models.settings import DEFAULT_DETECTOR, DEFAULT_SAM, Models
from ellipselex_ui.commands.options import MODELS, CacheDir, Device, Sam, Workers, listed, option
from ellipselex_ui.console import tell

_POOL, _TRAINING = "Pool", "Training"


def choose(
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the predictions, the tables and the trained chooser.")],
    images: Annotated[list[Path] | None, typer.Argument(help="Images or folders to label with --chooser.")] = None,
    voc: Annotated[Path | None, typer.Option(metavar="DIR", help="A data set laid out as PASCAL VOC's.")] = None,
    chooser: Annotated[Path | None, typer.Option(metavar="FILE", help="Use this trained chooser.")] = None,
    val: Annotated[str, typer.Option(metavar="LIST", help="The list of --voc to predict.")] = "val",
    member: Annotated[
        list[str] | None,
        option(_POOL, "M,M", "Of cpmc, sds, ale, fcn and zoom-out. Left out, all, or none if there is a --pool."),
    ] = None,
    pool: Annotated[
        list[str] | None, option(_POOL, "[NAME=]DIR", "Another program's label PNGs, one for each image. Repeat it.")
    ] = None,
    train: Annotated[str | None, option(_TRAINING, "LIST", "The list to learn from. Left out, train.")] = None,
    selector: Annotated[str | None, option(_TRAINING, "S", "ann (the default) or svm.")] = None,
    features: Annotated[
        list[str] | None, option(_TRAINING, "F,F", "Of classical, cnn, attributes and agreement. Left out, all.")
    ] = None,
    revision: Annotated[
        str | None, option(_TRAINING, "R", "vote, learned or co-occurrence. Left out, the better of the first two.")
    ] = None,
    steps: Annotated[
        int | None, option(_TRAINING, "N", "1 selects by image, and 2 revises regions too. Left out, those that help.")
    ] = None,
    seed: Annotated[int | None, option(_TRAINING, "N", "For the folds and the networks.", min=0)] = None,
    workers: Workers = None,
    sam: Sam = DEFAULT_SAM,
    detector: Annotated[str, option(MODELS, "NAME_OR_FOLDER", "The DETR model that finds objects.")] = DEFAULT_DETECTOR,
    device: Device = None,
    cache_dir: CacheDir = None,
) -> None:
    """Learn which semantic segmenter to trust for each image and region, and label images with the best of them.

    With --voc it trains on the train list, predicts the val list, and scores it if its truth is there.
    Every file is checked first. An image that was also in training, under any name, is not scored.
    """
    require_research("`ellipselex choose`")
    given: dict[str, Any] = {
        "selector": selector,
        "features": listed(features) or None,
        "revision": revision,
        "steps": steps,
        "seed": seed,
    }
    options = {name: value for name, value in given.items() if value is not None}
    if bool(voc) == bool(images):
        raise EllipselexError("name either a data set with --voc, or images to label with --chooser")
    if images and not chooser:
        raise EllipselexError("labelling images needs --chooser FILE; train one with --voc")
    if chooser and (options or member or train):
        raise EllipselexError(
            f"--{next(iter(options), 'member' if member else 'train')} is for training, not for --chooser"
        )

    from ellipselex.choosing.chooser import Chooser, built_in
    from ellipselex.choosing.policy import STEPS
    from ellipselex.choosing.settings import ChooserSettings
    from ellipselex_simulate.choosing.inputs import voc_classes
    from ellipselex_simulate.choosing.running import CHOOSER, PREDICTIONS, ChoosingRun

    models, report = Models(sam=sam, detector=detector, device=device, cache_dir=cache_dir), None
    run = ChoosingRun(out=out, pool=_folders(pool or []), workers=workers, progress=True)
    if chooser and images:
        run.on_images(Chooser.load(chooser, models=models), images)
    elif chooser and voc:
        report = run.on_voc(Chooser.load(chooser, models=models), voc, val=val)
    elif voc:
        members = built_in(listed(member) or None, run.pool)
        settings = ChooserSettings(classes=voc_classes(voc), members=members, outside=tuple(run.pool), **options)
        trained, report = run.train(voc, settings, models=models, train=train or "train", val=val)
        scores = ", ".join(f"{step} {100 * score:.2f}" for step, score in trained.validation.items())
        tell(f"Mean IoU in cross-validation on {len(trained.cases)} training images: {scores}")
        rule = f" ({trained.policy.revision})" if trained.policy.steps == 2 else ""
        tell(f"In use: {STEPS[trained.policy.steps]}{rule}\nChooser: {out / CHOOSER}")
    if voc:
        tell(f"\n{report.text()}" if report else "Not scored: no image outside training has its truth here.")
    tell(f"Predictions: {out / PREDICTIONS}")


def _folders(specs: list[str]) -> dict[str, Path]:
    """Parse each `[NAME=]DIR` of --pool. A folder whose own name holds an equals sign is taken whole."""
    from ellipselex.file_names import safe_stem

    folders: dict[str, Path] = {}
    for spec in specs:
        name, _, path = spec.partition("=")
        if Path(spec).is_dir() or not path:
            name, path = safe_stem(Path(spec).resolve().name), spec
        if name in folders:
            raise EllipselexError(f"two folders of the pool are called {name!r}; give each as NAME=DIR")
        folders[name] = Path(path).expanduser()
    return folders
