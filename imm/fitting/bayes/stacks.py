"""Linear algebra on stacks of matrices, shaped (matrix, row, column).

BLAS and LAPACK take the matrices one at a time, which for hundreds of tiny ones costs several
times the arithmetic. Those are stored with the stack's axis running fastest, and done together.
"""

import numpy as np

from imm.arrays import Floats

_LARGEST_TINY = 6


class Stacks:
    @staticmethod
    def repeated(stack: Floats, times: int) -> Floats:
        """Each matrix so many times in a row, stored as the other methods like it."""
        return stack.repeat(times, axis=0)

    @staticmethod
    def times(left: Floats, right: Floats) -> Floats:
        return left @ right

    @staticmethod
    def inverse_root(stack: Floats) -> Floats:
        """The inverses of the lower Cholesky factors."""
        return np.asarray(np.linalg.inv(np.linalg.cholesky(stack)), np.float64)


class _TinyStacks(Stacks):
    @staticmethod
    def repeated(stack: Floats, times: int) -> Floats:
        return stack.T.repeat(times, axis=2).T

    @staticmethod
    def times(left: Floats, right: Floats) -> Floats:
        product = np.empty((right.shape[2], left.shape[1], len(left)))
        return np.einsum("kin,jkn->jin", left.T, right.T, out=product).T

    @staticmethod
    def inverse_root(stack: Floats) -> Floats:
        """Elimination turns the rows of [matrix, identity] into [root.T, inverse root]."""
        size = stack.shape[1]
        rows = np.zeros((size, 2 * size, len(stack)))
        rows[:, :size] = stack.T
        for j in range(size):
            rows[j, size + j] = 1
            pivot = rows[j, j : size + j + 1]
            pivot /= np.sqrt(pivot[0])
            if j + 1 < size:
                rows[j + 1 :, j : size + j + 1] -= pivot[1 : size - j, None] * pivot
        return rows[:, size:].transpose(2, 0, 1)


def stacks_of(size: int) -> Stacks:
    return _TinyStacks() if size <= _LARGEST_TINY else Stacks()
