"""How the verdicts on some proposals change the chances of the others."""

from collections.abc import Sequence

import numpy as np

from ellipselex.arrays import Array
from ellipselex.review.networks import log_odds, predict
from ellipselex.review.proposals import Proposal, Proposals

# Two proposals are rivals for one object from this F1. With one label, they are also if one is mostly in the other.
_RIVAL_F1, _RIVAL_F1_OF_ONE_LABEL, _RIVAL_SHARE = 0.6, 0.35, 0.6
_RELATED_F1 = 0.4
_LOG_ODDS_SCALE = 4


def rivals(pool: Proposals, proposal: Proposal) -> Array:
    """Whether each of the pool is a copy, a part or a whole of the proposal, so that both cannot be accepted."""
    f1, inside, holding = pool.overlaps(proposal.outline)
    related = (f1 > _RIVAL_F1_OF_ONE_LABEL) | (np.maximum(inside, holding) > _RIVAL_SHARE)
    return (f1 > _RIVAL_F1) | (related & pool.has_label(proposal.label))


def chances_after(pool: Proposals, accepted: Sequence[Proposal], rejected: Sequence[Proposal]) -> Array:
    """The chance that each of the pool is right and is an object not yet accepted. It is 0 for those shown before."""
    chances = predict("context", context_features(pool, accepted, rejected))
    for proposal in accepted:
        chances[rivals(pool, proposal)] = 0
    for proposal in rejected:
        chances[(pool.measurements[:, :4] == proposal.origin).all(axis=1) & pool.has_label(proposal.label)] = 0
    return chances


def context_features(pool: Proposals, accepted: Sequence[Proposal], rejected: Sequence[Proposal]) -> Array:
    """The features (N, F) from which `chances_after` predicts."""
    nearest, counts = np.zeros((8, len(pool.labels))), np.zeros((5, len(pool.labels)))
    for proposal in rejected:
        f1, same = pool.overlaps(proposal.outline)[0], pool.has_label(proposal.label)
        likeness, related = f1 * same, f1 > _RELATED_F1
        nearest[:5] = np.maximum(
            nearest[:5], [likeness, likeness**4, likeness**16, likeness * proposal.rating, f1 * ~same]
        )
        # A verdict that surprises says something of the picture, and of how this person uses the label.
        surprise = -proposal.chance * ~related
        counts[:4] += np.array([related & same, related & ~same, surprise * same, surprise])
    for proposal in accepted:
        same = pool.has_label(proposal.label)
        nearest[5:] = np.maximum(nearest[5:], pool.overlaps(proposal.outline))
        counts[2:] += np.array([(1 - proposal.chance) * same, np.full(len(same), 1 - proposal.chance), same])
    own = [log_odds(pool.ratings) / _LOG_ODDS_SCALE, pool.ratings]
    return np.stack([*own, *nearest, *np.arcsinh(counts)], axis=1, dtype=np.float32)
