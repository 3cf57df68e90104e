"""Between objects: a look at the picture, with all that can be done from there."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from ellipselex.store import SavedObject
from ellipselex_ui.job import browsing, leaving, settings
from ellipselex_ui.job.screen import Cutout, CutoutPicture, Stage
from ellipselex_ui.job.steps import Busy
from ellipselex_ui.menus.menu import Menu, Option, back, with_folded
from ellipselex_ui.menus.search import Stake

if TYPE_CHECKING:
    from ellipselex_ui.job.machine import Job

_FORMATS = {"coco": "COCO", "coco-polygons": "COCO polygons", "labelme": "LabelMe", "yolo": "YOLO"}


def menu(job: "Job") -> Menu:
    """The first two options never change places, so that the hands can learn them."""
    sheet, several = job.sheet, len(job.album.paths) > 1
    if sheet.objects:
        select = Option("Another object", job.begin, 0.45, question="Select another object here?")
    else:
        select = Option("Select an object", job.begin, 0.55, question="Ready to select an object?")
    if job.has_next:
        onward = Option("Next picture", job.go_to_next, 0.3, question="Go on to the next picture?")
    else:
        onward = Option("Finish", partial(leaving.confirm_finishing, job), 0.3, question="Are you finished?")
    options = [
        select,
        onward,
        job.keeper.has_unfinished
        and Option("Unfinished object", job.keeper.take_up, 0.12, question="Go back to your unfinished object?"),
        bool(sheet.objects or sheet.removed) and Option("Change an object", partial(_objects, job), 0.07),
        sheet.page.index > 0 and Option("Previous picture", job.go_to_previous, 0.04),
        Option("Pause", partial(leaving.pause, job), 0.025),
        several and Option("Choose a picture", partial(browsing.pictures, job), 0.02),
        Option("Choose a folder", partial(browsing.folders, job), 0.015),
        Option("Export", partial(_formats, job), 0.01),
        Option("Settings", partial(settings.menu, job), 0.01),
        Option("Quit", partial(leaving.confirm_quitting, job), 0.01),
    ]
    hint = f"{job.news} Take your time. Pick an object, and keep it in mind.".strip()
    return Menu(Stage.READY, "What next?", [option for option in options if option], hint=hint)


def _objects(job: "Job") -> Menu | None:
    sheet, options = job.sheet, []
    objects = sorted([*sheet.objects, *sheet.removed], key=lambda saved: saved.number)
    for saved in objects:
        if cutout := sheet.cutout(saved):
            name = f"{saved.number}. {saved.label}{' (removed)' * saved.removed}"
            weight = 1 + len(objects) * (saved is objects[-1])
            opened, thumbnail = partial(_object, job, saved, cutout), partial(getattr, cutout, "pixels")
            options.append(
                Option(
                    name,
                    opened,
                    weight,
                    question=f"Change object {name}?",
                    short=str(saved.number),
                    thumbnail=thumbnail,
                )
            )
    if len(options) < 2:
        return options[0].then() if options else None
    around = Menu(Stage.OBJECTS, "Choose an object", [back(job.go_back, options)], grid=True)
    return with_folded(around, options, browsing.THUMBNAILS, at=0)


def _object(job: "Job", saved: SavedObject, cutout: Cutout) -> Menu:
    store, name = job.album.store, f"object {saved.number}, “{saved.label}”"
    picture, leave = CutoutPicture(job.sheet.scene, cutout), Option("Go back", job.go_back, 0.15)

    def change(how: Callable[[SavedObject], SavedObject], news: str) -> None:
        how(saved)
        job.objects_changed(f"Object {saved.number} {news}.")
        job.go_back()

    def relabel(label: str) -> None:
        change(lambda saved: store.relabel(saved, label), f"is now “{label}”")
        job.labels.used(label)

    def labels() -> Menu:
        ranked = job.labels.ranked(job.sheet, cutout.place)
        ranked = [label for label in ranked if label.name != saved.label] or ranked
        return job.labels.menu(ranked, picture, relabel, partial(_object, job, saved, cutout))

    def removal() -> Menu:
        remove = Option("Remove it", partial(change, store.remove, "is removed"), stake=Stake.SURE)
        options = remove, Option("Keep it", job.go_back)
        return Menu(Stage.REMOVE, f"Remove {name}?", options, hint="You can bring it back later.", picture=picture)

    if saved.removed:
        restore = Option("Bring it back", partial(change, store.restore, "is back"), 0.15, stake=Stake.SURE)
        return Menu(Stage.OBJECT, f"Bring back {name}?", [restore, leave], picture=picture)
    options = [
        Option("Improve it", partial(job.reopen, saved), 0.35, question="Improve its outline?"),
        Option("Change its label", labels, 0.3),
        Option("Remove it", removal, 0.2),
        leave,
    ]
    return Menu(Stage.OBJECT, f"Change {name}", options, hint=f"This is {name}.", picture=picture)


def _formats(job: "Job") -> Menu:
    def export(name: str) -> None:
        job.news = f"Exported to {job.album.store.export(name).name}."
        job.go_back()

    def begin(name: str) -> None:
        job.enter(Busy(Stage.EXPORTING, "Exporting…", partial(export, name)))

    options = [Option(said, partial(begin, name), question=f"Export as {said}?") for name, said in _FORMATS.items()]
    hint = f"Into {job.album.store.folder}"
    return Menu(Stage.FORMATS, "Export all your objects", [*options, Option("Go back", job.go_back)], hint=hint)
