"""How likely a person is to want each label for an object, and each next letter of a label that they spell."""

import string
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

_TRUST = 0.95  # in the guesses
_RECENT, _PRESENT, _ANY = 0.3, 0.4, 0.3  # shares of what the guesses leave: recent labels, the picture's, and all
_DECAY = 0.6  # the weight of a recent label, relative to the one used after it
_MOST_FOREIGN_LETTERS = 24
_DIGIT = 0.1  # the weight of a digit or the hyphen, relative to a letter that no label has


class WeightedLabel(NamedTuple):
    name: str
    weight: float


def rank_labels(
    listed: Sequence[str],
    recent: Sequence[str],
    guesses: Mapping[str, float],
    *,
    present: Sequence[str] = (),
    chosen: str | None = None,
) -> list[WeightedLabel]:
    """Rank the labels for one object. Names that differ only in letter case are one label.

    Args:
        listed: the labels to choose from.
        recent: the labels in use, the latest first. They are offered even if they are not listed.
        guesses: the models' probability for each label that they can judge. Names that are no label are ignored.
            A label with 0 gains nothing from being recent or present.
        present: the label of each object that is saved in this picture.
        chosen: a label that the person has already chosen for this object. It comes first.

    Returns:
        Every label with its weight, the likeliest first.
    """
    names = {name.casefold(): name for name in (*listed, *present, *reversed(recent), chosen) if name}
    chances = {name.casefold(): chance for name, chance in guesses.items() if name.casefold() in names}
    left = 1 - _TRUST * min(sum(chances.values()), 1)
    weights = {key: _TRUST * chances.get(key, 0) + left * _ANY / len(names) for key in names}
    if chosen:
        weights[chosen.casefold()] += 1
    habits = [(name, _RECENT * (1 - _DECAY) * _DECAY**age) for age, name in enumerate(recent)]
    for name, share in (*habits, *((name, _PRESENT / len(present)) for name in present)):
        if chances.get(key := name.casefold(), 1):
            weights[key] += left * share
        else:
            weights[key] *= 0.99  # so that it is not first among equals
    return sorted((WeightedLabel(names[key], weights[key]) for key in names), key=lambda label: -label.weight)


def next_letter_weights(known: Iterable[str], text: str) -> dict[str, float]:
    """Weigh each character that may follow `text`, by a bigram model of the known labels.

    Args:
        known: labels in small letters. Their accented and other letters are added to the alphabet.
        text: what has been spelled so far.

    Returns:
        The weight of each small letter, digit and the hyphen, in the order of the alphabet.
    """
    corpus = f" {' '.join(known)} "
    counts = Counter(corpus)
    following = Counter(after for one, after in pairwise(corpus) if one == f" {text}"[-1])
    foreign = [letter for letter, _ in counts.most_common() if letter.isalpha() and not letter.isascii()]
    alphabet = [*string.ascii_lowercase, *sorted(foreign[:_MOST_FOREIGN_LETTERS]), *string.digits, "-"]
    return {
        letter: following[letter] / (following.total() + 1)
        + counts[letter] / len(corpus)
        + (1 if letter.isalpha() else _DIGIT) / 100
        for letter in alphabet
    }
