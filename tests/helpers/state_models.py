"""Latent models in which two states have equal means and different distributions."""

from tstar.bounds import Gaussian, LatentModel

SIGMAS = [[1.0, 1.0], [1.0, 1.2], [2.0, 0.8], [1.3, 1.0]]
NOISE_MODEL = LatentModel([[0.5, 0], [0, 0.5], [0, 0.5], [0.5, 0]], Gaussian(SIGMAS))

# The last state cannot give a 3 on the first arm, so some divergences are infinite.
RATINGS = [
    [[0.2, 0.3, 0.5], [0.5, 0.3, 0.2]],
    [[0.4, 0.3, 0.3], [0.2, 0.3, 0.5]],
    [[0.3, 0.5, 0.2], [0.1, 0.5, 0.4]],
    [[0.5, 0.5, 0.0], [0.3, 0.3, 0.4]],
]
RATING_MODEL = LatentModel.from_distributions([1, 2, 3], RATINGS)
