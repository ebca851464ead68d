from collections.abc import Iterator

from ....bounds import LatentModel, characteristic_time
from ...ledger import FAILS, Step, Work, claim, statement, support
from ...verifier import verify


@claim(
    Work.LATENT,
    "section 5, Remark 2",
    says="Knowing the latent structure leaves fewer alternatives, so C* is smaller than with free means.",
    evidence="exact",
    verdict=FAILS,
    method="""Both values of T* = 1/C* are verified for the state (1, 0), against the one alternative (0, 1)
    and against free means.""",
    instead="""A notational error: fewer alternatives raise the rate C*, and it is T* = 1/C* that shrinks. The
    remark's conclusion, that the bounds on the stopping time fall, stands.""",
)
def check(seed: int) -> Iterator[Step]:
    instance = LatentModel([[1, 0], [0, 1]]).instance(0)
    latent, free = (verify(characteristic_time(problem)).interval for problem in (instance, instance.free()))
    yield statement(
        latent[1] >= free[0], f"C* = {1 / latent[1]:g} with the structure is at most {1 / free[0]:g} without"
    )
    yield support(latent[1] < free[0], f"T* = {latent[1]:g} with the structure is below {free[0]:g} without")
