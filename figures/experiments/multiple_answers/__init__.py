"""The experiments of Degenne and Koolen's slides (2019)."""
