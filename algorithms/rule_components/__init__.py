"""Parts that several sampling rules share, and that are built from a `Setting`."""
