"""The results that tstar itself relies on."""
