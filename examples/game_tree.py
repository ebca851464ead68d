"""The best move in a game of two turns, where each arm is a leaf and the opponent picks the lowest.

This is the maximin action of Garivier, Kaufmann and Koolen (2016), given as a union of polyhedra.
"""

import numba
import numpy as np

from tstar.bounds import Bandit, Bernoulli, ConvexQuery, characteristic_time


def create_game_tree(move_count, reply_count):
    """The arms are numbered move by move, with `reply_count` leaves for each."""
    leaves = np.arange(move_count * reply_count).reshape(move_count, reply_count)

    @numba.njit
    def correct(means):
        values = np.array([means[leaves[move]].min() for move in range(move_count)])
        return np.flatnonzero(values == values.max())

    def alternative(means, move):
        # A move is beaten once one of its leaves is no higher than all leaves of a challenger move.
        challengers = [challenger for challenger in range(move_count) if challenger != move]
        return [
            [means[leaf] <= means[leaves[challenger]]] for leaf in leaves[move] for challenger in challengers
        ]

    return ConvexQuery(range(move_count), correct, alternative)


if __name__ == "__main__":
    bandit = Bandit([0.45, 0.5, 0.55, 0.35, 0.4, 0.6, 0.3, 0.47, 0.52], Bernoulli())
    query = create_game_tree(3, 3)
    oracle = characteristic_time(bandit, query)
    print(f"answer: {oracle.answer}")
    print(f"T*: {oracle.time:.2f}")
    print(f"weights: {oracle.weights.round(2)}")
