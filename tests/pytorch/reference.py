"""How a kernel's PyTorch counterpart is declared."""

import numpy as np

REFERENCES = {}


def reference(names, *calls):
    """The decorated function does in PyTorch what the kernels of these names do.

    A call gives arguments by name. The function gets them in the kernel's order, defaults
    included, with tensors in float64, complex128, int64 or bool.
    """

    def register(function):
        REFERENCES.update(dict.fromkeys(names.split(), (function, calls)))
        return function

    return register


def uniform(*shape, low=-4.0, high=4.0, seed=0):
    """They are rounded for a tensor of integers."""
    return np.random.default_rng([seed, *shape]).uniform(low, high, shape)


def integers(*shape, low=0, high, seed=0):
    return np.random.default_rng([seed, *shape]).integers(low, high, shape)
