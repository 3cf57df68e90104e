"""The second step: a region whose label contradicts the training statistics gets another member's label.

It gives way to the likeliest other label, from the member with the best IoU for that class among those that propose it.
That changes the other regions' context, so it repeats until nothing contradicts or every label was tried. The 300
largest disputed regions take part. A contradiction is, by the rule:

    co-occurrence  a class beside a larger one that it never met in training, after the paper
    vote           a label that the best members, on average, find less likely than another
    learned        a label that is clearly less likely than another, by a logistic regression on co-occurrence, the
                   members' votes, certainty and skill, and the region's size
"""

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
_VOTER_TOLERANCE = 0.025  # a member has a vote if its mean IoU is within this of the best
_DATA_WEIGHT = 2.5  # the examples' total weight against the L2 penalty, times the root of the number of images
_PRIOR = 0.3  # the weight of a member's overall IoU, as a share of a class's pixels
_USUAL_IOU = 0.75


class Statistics(NamedTuple):
    """What the training images show about the classes and the members."""

    cooccurrence: Cooccurrence
    tallies: Array  # (members, 2, classes), over all the images

    @classmethod
    def of(cls, cases: Sequence[Case]) -> Self:
        return cls(Cooccurrence.of(case.truth.sum(axis=0) for case in cases), tallies_of(cases).sum(axis=0))

    def without(self, case: Case) -> "Statistics":
        """The statistics without one training image, which must not find its own answer in them."""
        own = self.of([case])
        return Statistics(Cooccurrence(self.cooccurrence.counts - own.cooccurrence.counts), self.tallies - own.tallies)

    def voters(self) -> Array:
        """Which members vote, as bool (members,). Those well behind the best would only add noise."""
        scores = mean_iou(self.tallies)
        return scores >= scores.max() - _VOTER_TOLERANCE

    def class_ious(self) -> Array:
        """Each member's IoU on each class, (members, classes), smoothed toward its overall IoU."""
        right, union = self.tallies[:, 0], self.tallies[:, 1]
        overall, prior = (right / (union + 1)).mean(axis=1, keepdims=True), _PRIOR * union.mean(axis=0) + 1
        return (right + prior * overall) / (union + prior)


class Reviser(NamedTuple):
    statistics: Statistics
    judge: Array  # a weight for each feature; the weighted sum is a label's log odds in a region, up to a constant

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> Self:
        from sklearn.linear_model import LogisticRegression

        statistics = Statistics.of(cases)
        sizes = statistics.tallies[:, 1].mean(axis=0) + 1
        inputs, wins, costs = Examples.joined(
            [_pairwise_examples(case, statistics.without(case), sizes) for case in cases]
        )
        if not costs.any():
            return cls(statistics, np.zeros(inputs.shape[1]))
        weights = costs / costs.sum() * _DATA_WEIGHT * np.sqrt(len(cases))
        model = LogisticRegression(fit_intercept=False, max_iter=500).fit(inputs, wins, weights)
        return cls(statistics, model.coef_[0])

    def revise(self, votes: Votes, member: int, revision: str) -> Array:
        """Each region's member. Regions start with `member`, and change until no untried label is clearly better."""
        owners, proposed = np.full(len(votes.labels), member), votes.labels[votes.disputed]
        rows, class_ious = np.arange(len(proposed)), self.statistics.class_ious()
        tried = proposed == proposed[:, [member]]
        for _ in range(proposed.shape[1] - 1):
            labels = votes.given(owners)
            if revision == "vote":
                scores, margin = votes.probabilities @ self.statistics.voters(), 1e-6
            elif revision == "learned":
                scores, margin = _label_features(votes, labels, self.statistics) @ self.judge, _MARGIN
            else:
                scores, margin = _consistency(votes, labels, self.statistics.cooccurrence), _MARGIN
            open_scores = np.where(tried, -np.inf, scores)
            contradicted = open_scores.max(axis=1) > scores[rows, owners[votes.disputed]] + margin
            if not contradicted.any():
                break
            hypotheses = proposed[rows, open_scores.argmax(axis=1)]
            agreeing = proposed == hypotheses[:, None]
            new_owners = np.where(agreeing, class_ious.T[hypotheses], -1).argmax(axis=1)
            owners[votes.disputed[contradicted]] = new_owners[contradicted]
            tried |= agreeing & contradicted[:, None]
        return owners


def _elsewhere(votes: Votes, labels: Array, class_count: int) -> Array:
    """(disputed, classes): each class's share of the image, outside the region."""
    areas = np.tile(np.bincount(labels, votes.areas, class_count), (len(votes.disputed), 1))
    areas[np.arange(len(areas)), labels[votes.disputed]] -= votes.areas[votes.disputed]
    return areas.clip(0)


def _consistency(votes: Votes, labels: Array, cooccurrence: Cooccurrence) -> Array:
    """Score each member's label in each disputed region by the paper's rule, as (disputed, members).

    A class contradicts a larger one that it never occurred with in training. A label that contradicts none stays.
    Otherwise the best label is the object class that occurs most with the largest one, or else the background.
    """
    areas = np.bincount(labels, votes.areas, len(cooccurrence.counts))
    areas[0] = 0
    unmet = (cooccurrence.counts == 0) & (areas > areas[:, None])
    unlikely = unmet[:, ~unmet.any(axis=1)].any(axis=1)  # a class that is itself in doubt rules out no other
    scores = np.where(unlikely, 0, 2 + cooccurrence.probabilities()[areas.argmax()])
    scores[0] = 1
    proposed, held = votes.labels[votes.disputed], labels[votes.disputed, None]
    return np.where((proposed == held) & (scores[held] > 0), np.inf, scores[proposed])


def _label_features(votes: Votes, labels: Array, statistics: Statistics) -> Array:
    """Features of each member's label, (disputed, members, features), when the other regions have `labels`."""
    proposed, together = votes.labels[votes.disputed], statistics.cooccurrence.probabilities()
    agreeing = proposed[:, :, None] == proposed[:, None, :]
    areas, is_object = votes.areas[votes.disputed, None], proposed > 0
    elsewhere = _elsewhere(votes, labels, len(together))
    context = np.sqrt(elsewhere) * (np.arange(len(together)) > 0)
    expected = np.log((context @ together + 0.02 * together[0]) / (context.sum(axis=1, keepdims=True) + 0.02))
    unanimous = (votes.labels == votes.labels[:, :1]).all(axis=1)
    agreed = np.bincount(votes.labels[:, 0], votes.areas * unanimous, len(together))[proposed]
    class_ious, size = statistics.class_ious(), np.broadcast_to(np.log(areas) / 3 + 2, proposed.shape)
    general = [
        logit(votes.probabilities.clip(0.01, 0.99)) / 3,
        agreeing,
        agreeing * size[..., None],  # one member may be best at edges, and another at whole objects
        4 * (agreeing * (class_ious - class_ious.mean(axis=0)).T[proposed]).sum(axis=2),
    ]
    of_objects = [
        np.ones(proposed.shape),
        size,
        np.take_along_axis(expected, proposed, axis=1) / 2,  # how well it goes with the image's other classes
        agreed / (agreed + areas),
        agreed / (agreed + 0.001),
        4 * (class_ious.mean(axis=0) - class_ious.mean())[proposed],
    ]
    return np.dstack([*general, np.dstack(of_objects) * is_object[..., None]]).astype(np.float32)


def _pairwise_examples(case: Case, statistics: Statistics, sizes: Array) -> Examples:
    """An example for each ordered pair of labels in a region, weighted by its effect on the mean IoU."""
    votes, proposed = case.votes, case.votes.labels[case.votes.disputed]
    agreeing = (votes.labels[:, :, None] == votes.labels[:, None, :]) @ statistics.class_ious().mean(axis=1)
    features = _label_features(votes, votes.given(agreeing.argmax(axis=1)), statistics)
    truth = case.truth[votes.disputed].toarray()
    right = np.take_along_axis(truth, proposed, axis=1)
    gains = (right - _USUAL_IOU * (truth.sum(axis=1, keepdims=True) - right)) / sizes[proposed]
    is_first = ~np.tril(proposed[:, :, None] == proposed[:, None, :], -1).any(axis=2)
    parts = []
    for one, other in combinations(range(proposed.shape[1]), 2):
        rows = is_first[:, one] & is_first[:, other]
        difference, gain = features[rows, one] - features[rows, other], gains[rows, one] - gains[rows, other]
        parts += [Examples(sign * difference, sign * gain > 0, np.abs(gain)) for sign in (1, -1)]
    return Examples.joined(parts)
