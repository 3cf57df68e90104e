"""Brings `masks/` and `cutouts/` in line with the records, after files were lost or another folder was copied in."""

from contextlib import suppress

from ellipselex.errors import EllipselexError
from ellipselex.files import write_atomically
from ellipselex.images import read_picture
from ellipselex.run_lengths import from_rle
from ellipselex.store.cutouts import Pngs, is_whole_png, move_files
from ellipselex.store.exports.snapshot import Snapshot
from ellipselex.store.objects import file_names


def restore_pngs(snapshot: Snapshot) -> None:
    folder = snapshot.folder
    for stored in (each for each in snapshot.objects if each.removed):
        move_files(folder, (revision.stem for revision in stored.history), removed=True)
    for image in snapshot.images:
        picture = None
        for drawn in (each.drawn for each in image.objects if each.drawn.stem):
            paths = {kind: folder / name for kind, name in file_names(drawn.stem, log=False).items()}
            if all(map(is_whole_png, paths.values())):
                continue
            move_files(folder, [drawn.stem], removed=False)
            if image.path:
                with suppress(EllipselexError):  # the export itself tells of an image or an outline that is of no use
                    picture = picture or read_picture(image.path)
                    mask = from_rle(image.known.upright_geometry(drawn)["segmentation"])
                    for kind, content in Pngs()(picture, mask).items():
                        if not is_whole_png(paths[kind]):
                            write_atomically(paths[kind], content)
