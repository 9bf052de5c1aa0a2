"""The forward-backward pass of a linear-chain CRF, which makes a name be found whole or not at all."""

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
_FLOOR = np.float32(1e-12)


def forward_backward(emissions: Floats, lengths: NDArray[np.int32], transitions: Floats) -> tuple[Floats, Floats]:
    """Return each tag's probability at each token, and the expected count of each transition.

    `emissions` is time × batch × tags; like `transitions`, it holds weights and not their logarithms. Before and after
    a text stands tag 0.
    """
    steps, batch, tags = emissions.shape
    outside = np.eye(tags, dtype=np.float32)[0]
    weights = np.where(
        (np.arange(steps + 1)[:, None] < lengths)[..., None],
        np.resize(emissions, (steps + 1, batch, tags)) + _FLOOR,
        outside,
    )
    forward, backward = np.empty((2, steps + 2, batch, tags), np.float32)
    forward[0], backward[-1] = outside, 1
    ones, reverse = np.ones((tags, 1), np.float32), transitions.T.copy()
    for step in range(steps + 1):
        ahead = (forward[step] @ transitions) * weights[step]
        forward[step + 1] = ahead / (ahead @ ones)
        behind = (backward[-1 - step] * weights[-1 - step]) @ reverse
        backward[-2 - step] = behind / (behind @ ones)
    arriving = weights * backward[1:]
    joint = (forward[:-1] @ transitions) * arriving
    totals = joint @ ones
    # Not a matrix product: BLAS would start threads for it, which spin on the other workers' cores.
    counts = np.einsum("tbi,tbj->ij", forward[:-1], arriving / totals) * transitions
    return (joint / totals)[:-1], counts
