"""The experiments of Mwai, Carlsson and Johansson (2023)."""
