"""Size limits of a model file. A model of 2,000 states and 200 arms takes 400,000 cells and about 8 MB."""

MAX_FILE_BYTES = 100_000_000
MAX_UNZIPPED_BYTES = 500_000_000
MAX_CELL_COUNT = 10_000_000
MAX_LIST_DEPTH = 2


def check_limit(unit: str, size: int, limit: int) -> None:
    """Raise ValueError if `size`, counted in `unit`, exceeds `limit`."""
    if size > limit:
        raise ValueError(
            f"the file has more than {limit:,} {unit}, which is the limit; "
            "in Python, pass larger models to LatentModel as an array"
        )
