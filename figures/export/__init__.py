"""File formats, escaping and safe writing."""
