"""Brings `masks/` and `cutouts/` in line with the records, after files were lost or another folder was copied in."""

from contextlib import suppress

from ellipselex.errors import EllipselexError
from ellipselex.files import write_atomically
from ellipselex.images import read_picture
from ellipselex.run_lengths import from_rle
from ellipselex.store.cutouts import Pngs, is_whole_png, move_files
from ellipselex.store.exports.snapshot import Snapshot
from ellipselex.store.index import Index
from ellipselex.store.objects import StoredObject, file_names


def restore_pngs(snapshot: Snapshot, index: Index) -> None:
    folder = snapshot.folder
    for stored in (each for each in snapshot.objects if each.removed):
        move_files(folder, (revision.stem for revision in stored.history), removed=True)
    for image in snapshot.images:
        picture = None
        for stored in (each for each in image.objects if each.drawn.stem):
            drawn = stored.drawn
            paths = {kind: folder / name for kind, name in file_names(drawn.stem, log=False).items()}
            if all(map(is_whole_png, paths.values())):
                continue
            move_files(folder, [drawn.stem], removed=False)
            if image.path:
                with suppress(EllipselexError):  # the export itself tells of an image or an outline that is of no use
                    picture = picture or read_picture(image.path)
                    contents = Pngs()(picture, from_rle(image.known.upright_geometry(drawn)["segmentation"]))
                    # A finished outline gets its record before its files, and no record comes while this lock is held.
                    with index.changing():
                        for kind in contents if _still_holds(stored, index) else ():
                            if not is_whole_png(paths[kind]):
                                write_atomically(paths[kind], contents[kind])


def _still_holds(stored: StoredObject, index: Index) -> bool:
    """Whether an object has been neither redrawn, finished nor removed since the snapshot."""
    found = index.find(stored.id)
    return bool(found and found[1].drawn.at == stored.drawn.at and not found[1].removed)
