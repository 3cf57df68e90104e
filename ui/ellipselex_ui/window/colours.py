"""The window's colours. None of them carries a meaning alone: a pattern, a shape or a word always goes with it."""

from typing import TypeAlias

Colour: TypeAlias = tuple[int, int, int]

WHITE, BLACK = (255, 255, 255), (0, 0, 0)
GROUND, PANEL, RAISED = (17, 20, 27), (28, 33, 43), (52, 60, 76)
INK, FAINT = (243, 245, 249), (168, 178, 196)
BLUE, ORANGE = (116, 196, 255), (255, 164, 112)  # yes and no, told apart in every kind of colour blindness
GOLD = (255, 205, 80)  # what is saved, and what calls for attention
PINK, GREEN = (255, 165, 238), (110, 240, 160)
