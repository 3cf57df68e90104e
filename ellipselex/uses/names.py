"""The names of the uses. The command line checks them before it loads anything slow."""

from PIL import ImageColor

from ellipselex.errors import EllipselexError, unknown

NAMES = "copy", "crop", "sticker", "blur", "grey", "plain", "hide"
DEFAULT_COLOUR = "white"


def parsed(use: str) -> tuple[str, str]:
    """The name and the colour of a use, as in `sticker` or `plain:navy`."""
    name, has_colour, colour = str(use).strip().lower().partition(":")
    if (name := "grey" if name == "gray" else name) not in NAMES or (has_colour and name != "plain"):
        raise unknown("use", use, (*NAMES, "plain:COLOUR"))
    rgb_of(colour := colour if has_colour else DEFAULT_COLOUR)
    return name, colour


def rgb_of(colour: str) -> tuple[int, ...]:
    """The sRGB values of a colour as CSS writes it."""
    try:
        rgb = ImageColor.getrgb(colour) if isinstance(colour, str) else None
    except ValueError:
        rgb = None
    if rgb is None or len(rgb) > 3 or max(rgb) > 255:
        raise EllipselexError(f"unknown colour {colour!r}; give an opaque one, such as navy or #ffcc00")
    return rgb
