"""Spelling a new label, a letter at a time."""

import string
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from ellipselex.labels import COCO_LABELS
from ellipselex_ui.job.screen import Picture, Stage
from ellipselex_ui.menus.menu import Menu, Option, Then
from ellipselex_ui.menus.search import Stake

LONGEST = 40
DELETE = "Delete"
_MOST_FOREIGN, _MOST_WORDS = 24, 3
_RARE = 0.1  # the weight of a digit, beside a letter that no label has


class Speller:
    """Letters weigh by what follows the last one in known labels, which also lend their own letters and words."""

    def __init__(self, labels: Sequence[str], picture: Picture, chosen: Callable[[str], None], leave: Then) -> None:
        self._labels = {label.lower(): label for label in (*labels, *COCO_LABELS)}
        self._picture, self._chosen, self._leave = picture, chosen, leave

    def menu(self, text: str) -> Menu:
        known = f" {' '.join(self._labels)} "
        counts = Counter(known)
        following = Counter(after for one, after in pairwise(known) if one == f" {text}"[-1])
        foreign = [letter for letter, _ in counts.most_common() if letter.isalpha() and not letter.isascii()]
        letters = [*string.ascii_lowercase, *sorted(foreign[:_MOST_FOREIGN]), *string.digits, "-"]
        weights = {
            letter: following[letter] / (following.total() + 1)
            + counts[letter] / len(known)
            + (1 if letter.isalpha() else _RARE) / 100
            for letter in (letters if len(text) < LONGEST else ())
        }
        options = [self._option(letter, text + letter, weight) for letter, weight in weights.items()]
        if text:
            if len(text) < LONGEST and not text.endswith(" "):
                options.append(self._option("Space", f"{text} ", 0.1))
            longer = [word for word in self._labels if word.startswith(text) and word != text][:_MOST_WORDS]
            options += [self._option(word, word, 0.05 * len(text)) for word in longer]
            label = self._labels.get(text.strip(), text.strip())
            done = min(0.12 * len(text), 0.9) * (3 if text in self._labels else 1)
            options += [
                Option(DELETE, partial(self.menu, text[:-1]), 0.2, question="Delete the last letter?"),
                Option("Done", partial(self._chosen, label), done, stake=Stake.SURE, question=f"Label it “{label}”?"),
            ]
        options.append(Option("Go back", self._leave, 0.05 if text else 0.3, stake=Stake.SURE if text else Stake.LIGHT))
        hint = f"So far: {text}_"
        return Menu(Stage.SPELLING, "Spell a new label", options, hint=hint, picture=self._picture, grid=True)

    def _option(self, name: str, text: str, weight: float) -> Option:
        return Option(name, partial(self.menu, text), weight, question=f"Write “{text}”?")
