"""Claims of Degenne and Koolen's slides (2019)."""
