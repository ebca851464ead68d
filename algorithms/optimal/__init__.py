"""The strategy with the least expected stopping time on a latent model, by dynamic programming."""
