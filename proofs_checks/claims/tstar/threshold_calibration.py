from collections.abc import Iterator

from mpmath import diff, exp, findroot, lambertw, log, workdps, zeta

from ....algorithms.stopping.thresholds import compute_exponential_calibration, compute_gaussian_calibration
from ...evidence.symbolic import Expression, is_close
from ...ledger import Step, Work, claim, statement


@workdps(30)
def _evaluate_exponential_calibration(log_inverse_delta: int) -> Expression:
    def invert_h(y: Expression) -> Expression:
        return -lambertw(-exp(-y), -1)

    inner = invert_h((invert_h(1 + log_inverse_delta) + log(2 * zeta(2))) / 2)
    return 2 * inner * exp(1 / inner)


@workdps(30)
def _evaluate_gaussian_calibration(log_inverse_delta: int) -> Expression:
    def evaluate_objective(log_slack: Expression) -> Expression:
        power = 1 - exp(log_slack)
        return (
            2 * power * (1 - log(4 * power)) + log(zeta(2 * power)) - log_slack / 2 + log_inverse_delta
        ) / power

    return evaluate_objective(
        findroot(lambda point: diff(evaluate_objective, point), -log(2 * log_inverse_delta))
    )


@claim(
    Work.TSTAR,
    "stopping rules",
    says="The thresholds' calibration functions, C_exp and C_G, are computed to nine digits.",
    evidence="exact",
    method="""C_exp is evaluated from Lambert's W, and C_G from the root of its derivative, both to 30 digits.
    The code uses neither. This checks our arithmetic only. The formulas are due to Kaufmann and Koolen
    (2021), and we have not compared them with that paper's own text. `free-thresholds` tests their
    guarantee.""",
)
def check(seed: int) -> Iterator[Step]:
    for log_inverse_delta in (5, 10**4):
        library_value = compute_exponential_calibration(log_inverse_delta)
        yield statement(
            is_close(library_value, _evaluate_exponential_calibration(log_inverse_delta)),
            f"C_exp({log_inverse_delta}) = {library_value:.9g}",
        )
        library_value = compute_gaussian_calibration(log_inverse_delta)
        yield statement(
            is_close(library_value, _evaluate_gaussian_calibration(log_inverse_delta)),
            f"C_G({log_inverse_delta}) = {library_value:.9g}",
        )
