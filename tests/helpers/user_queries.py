"""Small queries in plain Python, as a user would write them."""

from itertools import combinations, product

import numpy as np
from scipy.linalg import null_space

from tstar.bounds import ConvexQuery, CustomQuery


def find_best_arms(means):
    return np.flatnonzero(means == means.max())


def merge_with_challengers(means, weights, best):
    points = []
    for challenger in range(len(means)):
        if challenger != best:
            point = means.copy()
            total = weights[best] + weights[challenger]
            point[best] = point[challenger] = (
                weights[best] * means[best] + weights[challenger] * means[challenger]
            ) / total
            points.append(point)
    return points


def list_half_spaces(means, best):
    return [[means[challenger] >= means[best]] for challenger in range(means.size) if challenger != best]


def top_m(arm_count, m):
    answers = list(combinations(range(arm_count), m))

    def correct(means):
        return [top for top in answers if means[list(top)].min() >= np.delete(means, top).max()]

    def closest(means, weights, top):
        for pair in map(list, product(top, set(range(arm_count)) - set(top))):
            point = means.copy()
            point[pair] = np.average(means[pair], weights=weights[pair])
            yield point

    return CustomQuery(answers, correct, closest)


def thresholding(arm_count, threshold):
    def alternative(means, is_above):
        return [
            [means[arm] <= threshold if is_above[arm] else means[arm] >= threshold]
            for arm in range(arm_count)
        ]

    answers = product([False, True], repeat=arm_count)
    return ConvexQuery(answers, lambda means: [tuple(means > threshold)], alternative)


def linear_best_arm(features):
    normals = null_space(np.transpose(features)).T

    def alternative(means, best):
        return [[normals @ means == 0, *constraints] for constraints in list_half_spaces(means, best)]

    return ConvexQuery(range(len(features)), find_best_arms, alternative)
