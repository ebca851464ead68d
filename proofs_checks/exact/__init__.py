"""Families, queries and models in exact arithmetic. No numeric code comes from `bounds`."""
