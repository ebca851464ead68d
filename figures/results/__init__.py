"""The result classes, which can be drawn, tabulated, saved and loaded."""
