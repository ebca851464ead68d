"""Claims of Mwai, Carlsson and Johansson (2023)."""
