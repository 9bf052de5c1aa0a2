import itertools
import math

import numpy as np

from medveil.transforms.tagger.chain import forward_backward


def test_it_agrees_with_summing_over_every_path():
    random = np.random.default_rng(0)
    emissions, transitions = random.random((4, 2, 3), np.float32), random.random((3, 3), np.float32)
    lengths = np.array([4, 2], np.int32)
    probabilities, counts = forward_backward(emissions, lengths, transitions)

    expected_counts = np.zeros((3, 3))
    for text, length in enumerate(lengths):
        paths = {}
        for tags in itertools.product(range(3), repeat=length):
            pairs = list(itertools.pairwise((0, *tags, *[0] * (5 - length))))
            weights = [*(transitions[pair] for pair in pairs), *emissions[range(length), text, tags]]
            paths[tags] = math.prod(weights), pairs
        total, expected = sum(weight for weight, _ in paths.values()), np.zeros((length, 3))
        for tags, (weight, pairs) in paths.items():
            expected[range(length), tags] += weight / total
            np.add.at(expected_counts, tuple(zip(*pairs, strict=True)), weight / total)
        np.testing.assert_allclose(probabilities[:length, text], expected, rtol=1e-4)
    np.testing.assert_allclose(counts, expected_counts, rtol=1e-4)
