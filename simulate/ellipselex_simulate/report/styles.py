"""The colour and the marker of each series in a plot. A method has the same ones in every report."""

import colorsys
from collections.abc import Mapping
from typing import Any, TypeAlias

from ellipselex_simulate.seeds import stable_hash

Style: TypeAlias = dict[str, Any]  # keywords of a matplotlib line

# Those down to `u-net` are from Okabe and Ito's palette and Paul Tol's muted one, for colour-blind readers.
_USUAL = {
    "guided": ("#d55e00", "o"),
    "ellipse-low": ("#0072b2", "s"),
    "ellipse-high": ("#009e73", "^"),
    "n-questions": ("#cc79a7", "D"),
    "sam": ("#332288", "o"),
    "grabcut": ("#117733", "s"),
    "graph-cut": ("#44aa99", "^"),
    "region-growing": ("#999933", "D"),
    "mean-shift": ("#882255", "v"),
    "canny": ("#56b4e9", "P"),
    "otsu": ("#cc6677", "X"),
    "cnn": ("#aa4499", "<"),
    "u-net": ("#e69f00", ">"),
    "by-hand": ("#666666", "p"),
    "k-means": ("#8c564b", "o"),
    "watershed": ("#225555", "s"),
    "gce-fusion": ("#66a61e", "v"),
    "gce-fusion-deep": ("#4477aa", "P"),
    "fcn": ("#bb2222", "D"),
    "mask-r-cnn": ("#7570b3", "X"),
    "random-forest": ("#666633", "^"),
    "svm": ("#ee99aa", "p"),
}
_NO_METHOD = "#000000", "#ee7733", "#0099bb", "#ee3377", "#888888", "#aa3311", "#6644cc"
_MARKERS = "os^DvPX<>p"
_LINES = "-", "--", ":", "-."


def method_styles(methods: Mapping[str, str]) -> dict[str, Style]:
    """The style of each series, given its method. Variants of one method share a colour, and differ in the rest."""
    kinds = {name: method.partition(":")[0] for name, method in methods.items()}
    styles = {}
    for name, kind in kinds.items():
        colour, marker = _USUAL.get(kind) or _from_name(kind)
        variant = [other for other in sorted(methods, key=methods.__getitem__) if kinds[other] == kind].index(name)
        marker = _MARKERS[(_MARKERS.index(marker) + variant) % len(_MARKERS)]
        styles[name] = {"color": colour, "marker": marker, "ls": _LINES[variant % len(_LINES)], "ms": 4}
    return styles


def other_styles(names: list[str]) -> dict[str, Style]:
    """Styles for series that are no methods, such as protocols, in colours that no method has."""
    return {
        name: {"color": _NO_METHOD[index % len(_NO_METHOD)], "marker": _MARKERS[index % len(_MARKERS)], "ms": 4}
        for index, name in enumerate(names)
    }


def _from_name(method: str) -> tuple[str, str]:
    """A colour and a marker for any other method, which depend on nothing but its name."""
    hue, lightness, marker = (stable_hash(method, part) for part in ("hue", "lightness", "marker"))
    colour = colorsys.hls_to_rgb(hue / 2**64, 0.28 + 0.24 * lightness / 2**64, 0.7)
    return f"#{bytes(round(255 * part) for part in colour).hex()}", _MARKERS[marker % len(_MARKERS)]
