"""The sampling rule that the command line uses if none is named."""

from ...bounds import LatentModel, characteristic_time
from ...bounds.families.profile import ProfileFamily
from ...bounds.models.base import Instance, Subject

_MAX_FRANK_WOLFE_ARMS = 200  # Its matrix games become slow with more.
_MAX_COMPARED_ANSWERS = 200  # Each answer requires one oracle call.


def select_default_rule(subject: Subject) -> str:
    """Return the name of the rule that takes the fewest pulls at moderate δ, among those that reach T*.

    Frank-Wolfe sampling can alternate between tied oracle answers, and then does not reach T*.
    """
    if isinstance(subject.model, LatentModel):
        return "tempered"
    assert isinstance(subject, Instance)
    # The sticky rule needs a one-parameter family.
    tracking_rule = "track-and-stop" if isinstance(subject.family, ProfileFamily) else "sticky"
    if subject.n_arms > _MAX_FRANK_WOLFE_ARMS:
        return tracking_rule
    answer_count = subject.query.count_correct(subject.item_means)
    if answer_count > _MAX_COMPARED_ANSWERS or (
        answer_count > 1 and len(characteristic_time(subject).oracle_answers) > 1
    ):
        return tracking_rule
    return "frank-wolfe"
