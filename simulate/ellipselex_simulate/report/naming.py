"""Conditions in words. Only what differs between them is spelled out."""

from collections.abc import Iterable
from typing import Any, TypeAlias, TypeVar

from ellipselex_simulate.conditions import Label
from ellipselex_simulate.summary import Means, Summary

AnyMeans = TypeVar("AnyMeans", bound=Means[Any])
Panels: TypeAlias = dict[str, dict[str, AnyMeans]]  # by the person's situation, then by the method's set-up


def setup_name(label: Label, labels: Iterable[Label]) -> str:
    refined = "" if label.refine == "none" else f" + {label.refine}"
    return label.method + refined + f", {label.effort}" * (len({other.effort for other in labels}) > 1)


def situation_name(label: Label, labels: Iterable[Label]) -> str:
    kind, _, rate = label.channel.partition(":")
    parts = [f"{100 * float(rate):g}% noise" if kind == "symmetric" else label.channel]
    if any(other.person != "exact" for other in labels):
        parts.append(f"{label.person} person")
    if any(other.told != "true" for other in labels):
        words = {"true": "rate told", "nothing": "rate not told", "carry": "rate carried on"}
        parts.append(words.get(label.told, f"told {label.told}"))
    return ", ".join(parts)


def panels_of(summaries: dict[Label, Summary]) -> Panels[Summary]:
    panels: Panels[Summary] = {}
    for label, summary in summaries.items():
        panels.setdefault(situation_name(label, summaries), {})[setup_name(label, summaries)] = summary
    return panels


def setups_of(panels: Panels[AnyMeans]) -> list[str]:
    return list(dict.fromkeys(name for panel in panels.values() for name in panel))
