"""The code that carries out effects. Each handler changes the workspace, and gives the transition that follows."""

from ellipselex_ui.workflow.handlers import images, objects, profile, proposals, selection, uses
from ellipselex_ui.workflow.handlers.dispatch import perform

__all__ = ["images", "objects", "perform", "profile", "proposals", "selection", "uses"]
