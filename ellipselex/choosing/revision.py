"""The iterative step: a region whose label contradicts the statistics goes to the best member for a new hypothesis."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logit

from ellipselex.arrays import Array
from ellipselex.choosing.cases import Case, tallies_of
from ellipselex.choosing.cooccurrence import Cooccurrence
from ellipselex.choosing.network import Examples
from ellipselex.choosing.scoring import mean_iou
from ellipselex.choosing.votes import Votes

REVISIONS = "vote", "learned", "co-occurrence"
_MARGIN = 0.3  # in log odds; a label gives way only to a hypothesis that is likelier by this
_PEERS = 0.025  # a member has a vote if its mean IoU is within this of the best
_EVIDENCE = 2.5  # the examples' total weight against the L2 penalty, times the root of the number of images
_PRIOR = 0.3  # of a class's pixels
_USUAL_IOU = 0.75


class Statistics(NamedTuple):
    cooccurrence: Cooccurrence
    tallies: Array  # (members, 2, classes), over all the images

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Self:
        return cls(Cooccurrence.of(case.truth.sum(axis=0) for case in cases), tallies_of(cases).sum(axis=0))

    def without(self, case: Case) -> "Statistics":
        """A training image must not find its own answer in them."""
        own = self.of([case])
        return Statistics(Cooccurrence(self.cooccurrence.counts - own.cooccurrence.counts), self.tallies - own.tallies)

    def voters(self) -> Array:
        """(members,), bool. Those well behind the best only add noise."""
        scores = mean_iou(self.tallies)
        return scores >= scores.max() - _PEERS

    def skills(self) -> Array:
        """(members, classes): the IoU, drawn toward the member's own overall one."""
        right, union = self.tallies[:, 0], self.tallies[:, 1]
        overall, prior = (right / (union + 1)).mean(axis=1, keepdims=True), _PRIOR * union.mean(axis=0) + 1
        return (right + prior * overall) / (union + prior)


class Reviser(NamedTuple):
    statistics: Statistics
    judge: Array  # a weight for each trait; their sum is a label's log odds in a region, up to a constant

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> Self:
        from sklearn.linear_model import LogisticRegression

        statistics = Statistics.of(cases)
        sizes = statistics.tallies[:, 1].mean(axis=0) + 1
        inputs, wins, stakes = Examples.joined([_contests(case, statistics.without(case), sizes) for case in cases])
        if not stakes.any():
            return cls(statistics, np.zeros(inputs.shape[1]))
        weights = stakes / stakes.sum() * _EVIDENCE * np.sqrt(len(cases))
        model = LogisticRegression(fit_intercept=False, max_iter=500).fit(inputs, wins, weights)
        return cls(statistics, model.coef_[0])

    def revise(self, votes: Votes, member: int, revision: str) -> Array:
        """Each region's member, once nothing contradicts or every member was tried."""
        owners, proposed = np.full(len(votes.labels), member), votes.labels[votes.disputed]
        rows, skills = np.arange(len(proposed)), self.statistics.skills()
        tried = proposed == proposed[:, [member]]
        for _ in range(proposed.shape[1] - 1):
            labels = votes.given(owners)
            if revision == "vote":
                merits, margin = votes.chances @ self.statistics.voters(), 1e-6
            elif revision == "learned":
                merits, margin = _traits(votes, labels, self.statistics) @ self.judge, _MARGIN
            else:
                merits, margin = _consistency(votes, labels, self.statistics.cooccurrence), _MARGIN
            open_merits = np.where(tried, -np.inf, merits)
            contradicted = open_merits.max(axis=1) > merits[rows, owners[votes.disputed]] + margin
            if not contradicted.any():
                break
            hypotheses = proposed[rows, open_merits.argmax(axis=1)]
            backers = proposed == hypotheses[:, None]
            heirs = np.where(backers, skills.T[hypotheses], -1).argmax(axis=1)
            owners[votes.disputed[contradicted]] = heirs[contradicted]
            tried |= backers & contradicted[:, None]
        return owners


def _elsewhere(votes: Votes, labels: Array, class_count: int) -> Array:
    """(disputed, classes): each class's share of the image, outside the region."""
    areas = np.tile(np.bincount(labels, votes.areas, class_count), (len(votes.disputed), 1))
    areas[np.arange(len(areas)), labels[votes.disputed]] -= votes.areas[votes.disputed]
    return areas.clip(0)


def _consistency(votes: Votes, labels: Array, cooccurrence: Cooccurrence) -> Array:
    """(disputed, members), by the paper's rule: a class contradicts a larger one that it never met in training.

    A label that contradicts none stays. Else the hypothesis is the object that goes best with the largest one, or none.
    """
    areas = np.bincount(labels, votes.areas, len(cooccurrence.counts))
    areas[0] = 0
    unmet = (cooccurrence.counts == 0) & (areas > areas[:, None])
    strangers = unmet[:, ~unmet.any(axis=1)].any(axis=1)  # a class that is itself in doubt rules out no other
    merits = np.where(strangers, 0, 2 + cooccurrence.chances()[areas.argmax()])
    merits[0] = 1
    proposed, held = votes.labels[votes.disputed], labels[votes.disputed, None]
    return np.where((proposed == held) & (merits[held] > 0), np.inf, merits[proposed])


def _traits(votes: Votes, labels: Array, statistics: Statistics) -> Array:
    """(disputed, members, traits): what speaks for each member's label, while the other regions have `labels`."""
    proposed, together = votes.labels[votes.disputed], statistics.cooccurrence.chances()
    backing = proposed[:, :, None] == proposed[:, None, :]
    areas, is_object = votes.areas[votes.disputed, None], proposed > 0
    elsewhere = _elsewhere(votes, labels, len(together))
    company = np.sqrt(elsewhere) * (np.arange(len(together)) > 0)
    expected = np.log((company @ together + 0.02 * together[0]) / (company.sum(axis=1, keepdims=True) + 0.02))
    unanimous = (votes.labels == votes.labels[:, :1]).all(axis=1)
    agreed = np.bincount(votes.labels[:, 0], votes.areas * unanimous, len(together))[proposed]
    skills, size = statistics.skills(), np.broadcast_to(np.log(areas) / 3 + 2, proposed.shape)
    general = [
        logit(votes.chances.clip(0.01, 0.99)) / 3,
        backing,
        backing * size[..., None],  # one member may be best at edges, and another at whole objects
        4 * (backing * (skills - skills.mean(axis=0)).T[proposed]).sum(axis=2),
    ]
    of_objects = [
        np.ones(proposed.shape),
        size,
        np.take_along_axis(expected, proposed, axis=1) / 2,  # how well it goes with the image's other classes
        agreed / (agreed + areas),
        agreed / (agreed + 0.001),
        4 * (skills.mean(axis=0) - skills.mean())[proposed],
    ]
    return np.dstack([*general, np.dstack(of_objects) * is_object[..., None]]).astype(np.float32)


def _contests(case: Case, statistics: Statistics, sizes: Array) -> Examples:
    """Each two labels proposed for a region, both ways round, weighted by what the choice does to the mean IoU."""
    votes, proposed = case.votes, case.votes.labels[case.votes.disputed]
    backers = (votes.labels[:, :, None] == votes.labels[:, None, :]) @ statistics.skills().mean(axis=1)
    traits = _traits(votes, votes.given(backers.argmax(axis=1)), statistics)
    truth = case.truth[votes.disputed].toarray()
    right = np.take_along_axis(truth, proposed, axis=1)
    gains = (right - _USUAL_IOU * (truth.sum(axis=1, keepdims=True) - right)) / sizes[proposed]
    is_first = ~np.tril(proposed[:, :, None] == proposed[:, None, :], -1).any(axis=2)
    parts = []
    for one, other in combinations(range(proposed.shape[1]), 2):
        rows = is_first[:, one] & is_first[:, other]
        difference, gain = traits[rows, one] - traits[rows, other], gains[rows, one] - gains[rows, other]
        parts += [Examples(sign * difference, sign * gain > 0, np.abs(gain)) for sign in (1, -1)]
    return Examples.joined(parts)
