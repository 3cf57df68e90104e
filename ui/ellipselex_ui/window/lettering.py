"""A line of text in the window's font, with the system's fonts for the letters that it lacks, as in a file's name."""

import unicodedata
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from typing import NamedTuple

import pygame
import pygame.freetype
from pygame import Surface

from ellipselex_ui.window.colours import Colour

_FONTS = Path(__file__).with_name("fonts")


class _Style(NamedTuple):
    path: str
    script: str = "Latn"  # ISO 15924, by which letters are joined
    right_to_left: bool = False


def width_of(text: str, size: int, bold: bool) -> int:
    return sum(_font(style, size).size(run)[0] for style, run in _runs(text, bold))


def rendered(text: str, size: int, bold: bool, colour: Colour) -> Surface:
    """Render a line that is as high as the window's font, with every script on that font's baseline."""
    own = _font(_own(bold), size)
    line = Surface((width_of(text, size, bold), own.size(text)[1]), pygame.SRCALPHA)
    line.fill((*colour, 0))
    left = 0
    for style, run in _runs(text, bold):
        font = _font(style, size)
        if width := font.size(run)[0]:
            line.blit(font.render(run, True, colour), (left, own.get_ascent() - font.get_ascent()))
        left += width
    return line


def _runs(text: str, bold: bool) -> list[tuple[_Style, str]]:
    runs: list[tuple[_Style, str]] = []
    for letter in text:
        if runs and (letter == " " or unicodedata.category(letter).startswith("M")):
            style = runs[-1][0]  # so that words from right to left keep their order, and marks their letter
        else:
            style = _style(letter, bold)
        runs.append((style, (runs.pop()[1] if runs and runs[-1][0] == style else "") + letter))
    return runs


def _own(bold: bool) -> _Style:
    return _Style(str(_FONTS / f"AtkinsonHyperlegibleNext-{'Bold' if bold else 'Regular'}.ttf"))


@lru_cache(maxsize=4096)
def _style(letter: str, bold: bool) -> _Style:
    own = _own(bold)
    if _has(own.path, letter):
        return own
    path = next((path for path in _system_fonts() if _has(path, letter)), None)
    if path is None:
        return own
    # The code of most scripts that join their letters is the start of their name, as in ARABIC and DEVANAGARI.
    script = unicodedata.name(letter, "")[:4].title().ljust(4)
    return _Style(path, script, unicodedata.bidirectional(letter) in ("R", "AL"))


@cache
def _system_fonts() -> list[str]:
    pygame.font.init()
    names = sorted(pygame.font.get_fonts(), key=lambda name: ("sans" not in name, len(name), name))
    return [path for name in names if (path := pygame.font.match_font(name))]


def _has(path: str, letter: str) -> bool:
    with suppress(OSError, pygame.error):  # a damaged font, or one of pictures
        face = _face(path)
        return face.scalable and face.get_metrics(letter)[0] is not None
    return False


@lru_cache(maxsize=4)
def _face(path: str) -> pygame.freetype.Font:
    pygame.freetype.init()
    return pygame.freetype.Font(path, 12)


@lru_cache(maxsize=64)
def _font(style: _Style, size: int) -> pygame.Font:
    pygame.font.init()
    font = pygame.Font(style.path, size)
    font.set_script(style.script)
    font.set_direction(pygame.DIRECTION_RTL if style.right_to_left else pygame.DIRECTION_LTR)
    return font
