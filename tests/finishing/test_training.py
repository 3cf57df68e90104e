import numpy as np
import torch

from ellipselex.models import edges
from ellipselex.models.networks.edges import EdgeNetwork
from ellipselex_simulate import fit_edges


def test_the_shipped_network_beats_the_rough_masks_of_new_composites():
    source = fit_edges.examples(np.random.default_rng(99), 12)
    *inputs, truth = (
        np.stack(each).astype(np.float32) for each in zip(*(next(source) for _ in range(24)), strict=True)
    )
    [alpha] = edges.edge_network()(*inputs)
    assert np.abs(alpha.clip(0, 1) - truth).mean() < 0.7 * np.abs(inputs[1] - truth).mean()


def test_training_changes_every_layer():
    network = EdgeNetwork()
    before = {name: tensor.clone() for name, tensor in network.state_dict().items()}
    fit_edges.fit(network, 2, np.random.default_rng(0))
    for name, tensor in network.state_dict().items():
        assert tensor.isfinite().all() and not torch.equal(tensor, before[name]), name
