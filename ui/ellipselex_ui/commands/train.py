"""`ellipselex train`: fit a learned segmenter, or the refiner, to labelled images."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, cast

import typer

from ellipselex_ui.commands.options import Device, option
from ellipselex_ui.console import say, tell

if TYPE_CHECKING:
    from tqdm import tqdm

    from ellipselex_simulate.training.loop import Progress

_DATA, _FITTING = "Data", "Fitting (left out, each suits the method and the data)"


def train(
    method: Annotated[str, typer.Argument(help="u-net, fcn, mask-r-cnn, random-forest, svm, or cnn (the refiner).")],
    data: Annotated[
        list[Path],
        typer.Argument(help="Data sets: COCO, YOLO, LabelMe, VOC, BSDS, or folders with images/ and masks/."),
    ],
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The model file to write. Left out, METHOD.safetensors.")
    ] = None,
    overwrite: Annotated[
        bool, typer.Option("--overwrite", help="Replace that file, and a checkpoint of another run.")
    ] = False,
    validation: Annotated[
        Path | None, option(_DATA, "DATA", "Images to validate on, from its val split. Left out, a tenth is held out.")
    ] = None,
    split: Annotated[str | None, option(_DATA, "NAME", "The split, if the data has several. Left out, train.")] = None,
    images: Annotated[Path | None, option(_DATA, "DIR", "The images, if they are not beside the labels.")] = None,
    mask_values: Annotated[
        str | None, option(_DATA, "classes|objects", "What the values in masks/ stand for, if that is not evident.")
    ] = None,
    steps: Annotated[int | None, option(_FITTING, "N", "Batches of a network, trees, or passes of the SVM.")] = None,
    size: Annotated[int | None, option(_FITTING, "PIXELS", "The longer side to which images are reduced.")] = None,
    batch_size: Annotated[int | None, option(_FITTING, "N", "Crops in each step of a network.")] = None,
    learning_rate: Annotated[float | None, option(_FITTING, "R", "AdamW's highest rate.")] = None,
    backbone: Annotated[
        str | None, option(_FITTING, "NAME_OR_FOLDER", "A timm ResNet, such as timm/resnet50.a1_in1k.")
    ] = None,
    tune_backbone: Annotated[
        bool, option(_FITTING, "", "Train the backbone too, which is slower.", "--tune-backbone")
    ] = False,
    device: Device = None,
    seed: Annotated[int, option(_FITTING, "N", "For all that is drawn at random.")] = 0,
) -> None:
    """Fit a segmenter to your own labelled images.

    Run the same command again to go on after it was stopped.
    """
    from ellipselex_simulate.training import run
    from ellipselex_simulate.training.options import Options

    options = Options(
        steps=steps,
        size=size,
        batch_size=batch_size,
        learning_rate=learning_rate,
        backbone=backbone,
        tune_backbone=tune_backbone,
        device=device,
        seed=seed,
    )
    display = _ProgressDisplay()
    try:
        trained = run.train(
            method,
            data,
            out or f"{method}.safetensors",
            options=options,
            validation=validation,
            split=split,
            images=images,
            mask_values=cast("Any", mask_values),
            overwrite=overwrite,
            progress=display.show,
        )
    except KeyboardInterrupt:
        display.close()
        say("Stopped. The same command goes on from the last round that it finished.")
        raise typer.Exit(130) from None
    finally:
        display.close()
    scored = "validation" if trained.validation_images else "training"
    typer.echo(f"The model kept has {trained.measure} {trained.score:.3f} on the {scored} images.")
    tell(f"Use it as {method}:weights={trained.path}")


class _ProgressDisplay:
    """A line for each round, and on a terminal a bar."""

    def __init__(self) -> None:
        self._bar: tqdm[Any] | None = None

    def show(self, progress: "Progress") -> None:
        from tqdm import tqdm

        if progress.stage in ("starting", "resuming"):
            self.close()
            tell(progress.summary or f"Going on from step {progress.done:,}.")
            return
        if self._bar is None:
            unit = " images" if progress.stage == "reading" else " steps"
            self._bar = tqdm(desc=progress.stage, initial=progress.done, unit=unit, leave=False, disable=None)
        self._bar.total = progress.total
        self._bar.update(progress.done - self._bar.n)
        if progress.score is not None:
            figures = f"loss {progress.loss:.3f}, {progress.measure} {progress.score:.3f}"
            with tqdm.external_write_mode():
                typer.echo(f"Step {progress.done:,} of {progress.total:,}: {figures}")

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()
        self._bar = None
