"""What a heading says about its row or column: labels, a statistic, or an aggregate of the others."""

import re
from collections.abc import Sequence, Set

from ..labels import LIKELY_NAME_HEADINGS, NAME_HEADINGS


def _parse_words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_ARM_WORDS = _parse_words("""
    arm action treatment variant variation version option alternative candidate drug therapy intervention ad
    creative campaign headline slogan caption title movie item product design policy algorithm method player
    page banner layout
""")
_STATE_WORDS = _parse_words("state scenario subtype cluster class segment regime hypothesis")
_IDENTIFIER_WORDS = _parse_words("id no nr rank row run case trial experiment setting cohort type week day")
CONTROL_WORDS = _parse_words("placebo control baseline none sham standard")
REWARD_WORDS = _parse_words("reward outcome response result score rating")
_MEAN_WORDS = _parse_words("mean avg average rate ctr cvr proportion estimate effect score rating accuracy")
SPREAD_WORDS = _parse_words("sd std stdev stddev se sem stderr var variance sigma ci")
TRIAL_WORDS = _parse_words("""
    n trial visitor visit impression view session user patient sample size total count pull play attempt sent
""")
# These mark a statistic as the first or last word of any heading, as in "num_ratings" or "revenue (sd)".
_STATISTIC_AFFIXES = SPREAD_WORDS | _parse_words(
    "mean avg average median count num n nobs id rate pct percent"
)
# These mark a statistic only if the heading has no other word, so that "max dose" can name an arm.
_STATISTIC_WORDS = (
    _STATISTIC_AFFIXES
    | _MEAN_WORDS
    | REWARD_WORDS
    | TRIAL_WORDS
    | _parse_words("""
        sum min max lower upper deviation dev error err prior probability prob weight frequency freq number
        observation obs subject participant conversion converted click success successes failure win loss
        losses event responders response vote review purchase order signup opens revenue reward cost price
        rank year p-value pvalue value
    """)
)
_STATISTIC_QUALIFIERS = _parse_words("standard of per unique no p")
_AGGREGATE_WORDS = _parse_words("all total subtotal sum mean avg average overall pooled gesamt summe")
_AGGREGATE_PATTERN = re.compile("|".join(_AGGREGATE_WORDS))
_AGGREGATE_QUALIFIERS = _parse_words("grand row column weighted arm state variant group patient user")


def _split_words(heading: str) -> list[str]:
    """Return the lowercase words of a heading in snake case, camel case or prose, without a plural s."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading).casefold()
    words = re.findall(r"[^\W_]+(?:-[^\W_]+)*", spaced)
    return [word if word in _STATISTIC_WORDS else re.sub(r"(?<=\w[^s])s$", "", word) for word in words]


def has_word(heading: str, vocabulary: Set[str]) -> bool:
    """Return whether any word of `heading` is in `vocabulary`."""
    return not vocabulary.isdisjoint(_split_words(heading))


def _is_named_by(heading: str, vocabulary: frozenset[str]) -> bool:
    words = [word for word in _split_words(heading) if word not in ("name", "id", "label", "latent")]
    return len(words) == 1 and words[0] in vocabulary


def is_arm_heading(heading: str) -> bool:
    """Return whether `heading` is a usual heading for arm labels, such as "variant"."""
    return _is_named_by(heading, _ARM_WORDS)


def is_state_heading(heading: str) -> bool:
    """Return whether `heading` is a usual heading for state labels, such as "scenario"."""
    return _is_named_by(heading, _STATE_WORDS)


def is_label_heading(heading: str) -> bool:
    """Return whether `heading` can only be above labels, such as "state" or "movieId"."""
    return heading.casefold() in (*NAME_HEADINGS, "#") or _split_words(heading)[-1:] == ["id"]


def may_be_label_heading(heading: str) -> bool:
    """Return whether `heading` is more often above labels than above means, such as "dose"."""
    return (
        is_label_heading(heading)
        or heading.casefold() in ("", *LIKELY_NAME_HEADINGS)
        or _is_named_by(heading, _STATE_WORDS | _IDENTIFIER_WORDS | {"variant", "version", "item"})
    )


def is_mean_heading(heading: str) -> bool:
    """Return whether `heading` names a statistic that can be an arm's mean."""
    return has_word(heading, _MEAN_WORDS) and not has_word(heading, {"num", "n", "count"})


def is_aggregate_label(label: str) -> bool:
    """Return whether `label` names a total or an average of the other rows or columns."""
    if not _AGGREGATE_PATTERN.search(label.casefold()):  # Splitting every label of a long list is slow.
        return False
    words = set(_split_words(re.sub(r"(?<=\w)\s*\(.*\)", "", label))) - _AGGREGATE_QUALIFIERS
    return bool(words) and words <= _AGGREGATE_WORDS


def is_label_series(labels: Sequence[str]) -> bool:
    """Return whether `labels` differ only in a number or in one final letter, as "Dose 1" and "Dose 2" do."""
    stems = {re.sub(r"\d+(?:\.\d+)?|(?<![^\W_])[A-Za-z]$", "#", label) for label in labels}
    return len(set(labels)) > 1 and len(stems) == 1


def find_statistic_heading(headings: Sequence[str]) -> str | None:
    """Return the first heading that names a statistic and not an arm or a state, if there is one."""
    word_lists = [_split_words(heading) for heading in headings]
    # A word in every heading, as in "mean A" and "mean B", says what the whole table holds.
    shared_words = set.intersection(*map(set, word_lists))
    ignored_words = shared_words
    if any(words[-1:] == ["m"] for words in word_lists):  # After arm M, N is a letter and not a sample size.
        ignored_words = shared_words | {"n"}
    for heading, all_words in zip(headings, word_lists, strict=True):
        words = [word for word in all_words if word not in ignored_words]
        if not words:
            continue
        required_words = set(words) - _STATISTIC_QUALIFIERS
        has_affix = not _STATISTIC_AFFIXES.isdisjoint((words[0], words[-1]))
        if has_affix or (required_words and required_words <= _STATISTIC_WORDS):
            return heading
    return None
