"""One module for each claim, grouped by source. The module's name is the claim's public name."""
