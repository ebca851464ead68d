"""The papers' claims, exact checks of certificates, and tools for testing algorithms.

`from tstar.proofs_checks import strategies` gives the Hypothesis strategies.
"""

from .assertions import Inconclusive
from .assertions.error_rate import assert_delta_correct
from .assertions.regression import assert_no_regression
from .assertions.stopping_time import assert_above_bound, assert_approaches_bound, limit_tolerance
from .conformance import assert_family_conforms, assert_query_conforms, assert_strategy_conforms
from .evidence.estimates import Estimate, estimate_mean_stopping_time, estimate_probability
from .formulas.derivation import derive_characteristic_time
from .formulas.result import NoClosedFormError, TimeFormula
from .importance_sampling import ErrorEstimate, estimate_error
from .ledger import Claim, Finding, Step, all_claims, claim, statement, support
from .stop_search.report import InvalidStop, StopSearch, StopTrial
from .stop_search.rule import AdversarialRule
from .stop_search.search import assert_valid_stop
from .verifier import CertificateError, Verification, verify

__all__ = [
    "AdversarialRule",
    "CertificateError",
    "Claim",
    "ErrorEstimate",
    "Estimate",
    "Finding",
    "Inconclusive",
    "InvalidStop",
    "NoClosedFormError",
    "Step",
    "StopSearch",
    "StopTrial",
    "TimeFormula",
    "Verification",
    "all_claims",
    "assert_above_bound",
    "assert_approaches_bound",
    "assert_delta_correct",
    "assert_family_conforms",
    "assert_no_regression",
    "assert_query_conforms",
    "assert_strategy_conforms",
    "assert_valid_stop",
    "claim",
    "derive_characteristic_time",
    "estimate_error",
    "estimate_mean_stopping_time",
    "estimate_probability",
    "limit_tolerance",
    "statement",
    "support",
    "verify",
]
