"""Checks that a family, a query, a rule or a stop keeps the contract on which the rest of tstar relies."""

from .family import assert_family_conforms
from .query import assert_query_conforms
from .strategy import assert_strategy_conforms

__all__ = ["assert_family_conforms", "assert_query_conforms", "assert_strategy_conforms"]
