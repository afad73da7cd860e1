"""What an evaluation shows: whether the procedure predicts, and what else could explain that."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY
from typing import Literal

from bayestwostep.data.dataset import Dataset
from bayestwostep.errors import in_words, option, some
from bayestwostep.evaluation.confounders import (
    ASSAYS,
    COMPLETENESS,
    LEVEL,
    OtherVariables,
    Variable,
    looks_like_patients,
    other_variables,
)
from bayestwostep.evaluation.intervals import Estimate
from bayestwostep.evaluation.joint_test import JointTest
from bayestwostep.evaluation.methods import COVARIATES, ONLY, OWN_METHOD, SIGNATURE, WITHOUT
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import AnyEvaluation
from bayestwostep.evaluation.splits import leaked_share
from bayestwostep.preparation.columns import perfect_features
from bayestwostep.records import record

SIGNIFICANT = 0.05
_SAMPLES_PER_TERM = 3  # in one regression; further variables get a regression of their own
_HARMLESS_LEAK = 0.05  # of the samples, which moves an accuracy by 2.5 points at most
PRESELECTION, SPLIT_GROUPS = "selection of the features", "groups that the folds cut"
RELATEDNESS = "relatedness"


@record
class Verdict:
    _: KW_ONLY
    value: Literal["supported", "qualified", "unsupported"]
    headline: str
    qualified_by: Sequence[str]
    advice: Sequence[str]  # on each of those
    findings: Sequence[str]  # that count neither for it nor against
    p_value: float  # against chance
    adjusted_p_value: float  # given the other variables
    adjusted: Estimate | None  # the ranking metric given those, if there are any and it is known
    adjusted_for: Sequence[str]
    restating: Sequence[str]  # columns that only restate the outcome, or are another endpoint
    untested: Sequence[str]


def verdict_of(
    result: AnyEvaluation,
    as_read: Dataset,
    seems_preselected: bool = False,
    vouched_for: Collection[str] = (),
) -> Verdict:
    """`as_read` is the evaluation's samples, before any preparation.

    The features in `vouched_for` were named by the user, who so calls them measurements.
    """
    test, shares = JointTest.of(result), result.marker_shares()
    markers = {name for name, share in shares.items() if share >= 1 / 2}
    others = other_variables(as_read, result.plan.fold_by, markers)
    p_value, permutation = test.p_value(), result.permutation
    predicts = p_value < SIGNIFICANT and not (permutation and permutation.p > SIGNIFICANT)

    covariates = [own for own in others.variables if own.name in result.covariates]
    following = _following_the_outcome(test, others.variables, covariates)
    if COVARIATES in result.tested:  # whose bins may follow them more closely than a spline does
        test = test.with_scores_of(COVARIATES)
    weakest = max(_regressions(following, len(as_read)), key=test.p_value)
    adjusted_p_value = test.p_value(weakest)
    doubts: dict[str, str] = {}
    if predicts and adjusted_p_value >= SIGNIFICANT:
        rivals = _fewest(test, weakest)
        doubts = {own.name: _advice(own, result, as_read) for own in rivals}
        if not rivals:
            doubts = dict.fromkeys(result.covariates, _NOTHING_ADDED)
    if predicts and not shares:  # whatever the test makes of the covariates' own score
        doubts = dict.fromkeys(result.covariates, _NOTHING_ADDED)
    if predicts:
        unnamed = [name for name in shares if name not in vouched_for]
        doubts |= _of_the_study(result, as_read, unnamed, seems_preselected)

    # Without a marker, adjusting for the covariates leaves only rounding errors to rank.
    adjusted = test.adjusted(weakest) if weakest and shares else None
    adjusted_for = [own.name for own in weakest]
    return Verdict(
        value="qualified" if doubts else "supported" if predicts else "unsupported",
        headline=_headline(result, predicts, _named(doubts, others.variables)),
        qualified_by=list(doubts),
        advice=list(dict.fromkeys(doubts.values())),
        findings=[
            *_of_variables(result, adjusted, adjusted_for, others),
            *_of_empty_panels(result),
            *_of_gains(result),
            *result.findings,
            *([result.learning.statement] if result.learning else []),
        ],
        p_value=p_value,
        adjusted_p_value=adjusted_p_value,
        adjusted=adjusted,
        adjusted_for=adjusted_for,
        restating=others.restating,
        untested=others.untested,
    )


def _following_the_outcome(
    test: JointTest, variables: list[Variable], covariates: list[Variable]
) -> list[Variable]:
    """The closest first. However many columns a sheet has, about one passes by chance."""
    threshold = min(SIGNIFICANT, 1 / max(len(variables), 1))
    p_values = {own: test.p_value_of_outcome(own) for own in variables if own not in covariates}
    passing = [own for own, p_value in p_values.items() if p_value < threshold]
    return [*covariates, *sorted(passing, key=p_values.__getitem__)]


def _regressions(variables: list[Variable], samples: int) -> list[list[Variable]]:
    """All in one, unless their terms would use up the samples."""
    regressions: list[list[Variable]] = [[]]
    for variable in variables:
        terms = sum(len(own.basis) for own in (*regressions[-1], variable))
        if regressions[-1] and terms > samples / _SAMPLES_PER_TERM:
            regressions.append([])
        regressions[-1].append(variable)
    return regressions


def _fewest(test: JointTest, variables: list[Variable]) -> list[Variable]:
    """That suffice to fail the test, by forward selection. Of equals, a column is named."""
    chosen: list[Variable] = []
    while test.p_value(chosen) < SIGNIFICANT and len(chosen) < len(variables):
        p_values = {own: test.p_value([*chosen, own]) for own in variables if own not in chosen}
        is_enough = {own: own.is_column and p >= SIGNIFICANT for own, p in p_values.items()}
        chosen.append(max(p_values, key=lambda own: (is_enough[own], p_values[own])))
    for variable in chosen[:-1]:
        if test.p_value(others := [own for own in chosen if own is not variable]) >= SIGNIFICANT:
            chosen = others
    return chosen


_NOTHING_ADDED = "These data do not show that the markers add anything to the covariates."
_ADVICE_ON_SUMMARIES = {
    ASSAYS: "Which blocks a sample has is associated with the outcome, and the markers may only "
    "reflect that. Evaluate the samples that have every block.",
    COMPLETENESS: "The samples' shares of missing values are associated with the outcome, and the "
    "markers may only reflect that. Check for failed assays and differences in loading.",
    LEVEL: "The samples' overall levels are associated with the outcome, as when sequencing depth "
    "or loading differs, and the markers may only reflect that. Give sequencing data as raw "
    "counts, and normalise other data for loading.",
}


def _advice(variable: Variable, result: AnyEvaluation, as_read: Dataset) -> str:
    """To ignore a column only silences the check, so that is never offered as the cure."""
    name = variable.name
    if name in result.covariates:
        return _NOTHING_ADDED
    if not variable.is_column:
        return _ADVICE_ON_SUMMARIES[variable.stands_for]
    if looks_like_patients(name, as_read):
        return (
            f"Samples with the same {name!r} do not seem independent, and the markers may only "
            f"tell one {name!r} from another. Add {option('group', name)}, which treats them as "
            "one patient's samples."
        )
    return (
        f"The markers may only reflect the confounder {name!r}; {option('covariates', [name])} "
        f"looks for markers that add to it. Use {option('ignore', name)} only if it is a "
        "consequence of the outcome, such as stage, and never for a risk factor or a technical "
        "variable."
    )


def _named(names: Collection[str], variables: Iterable[Variable]) -> str:
    """Columns and features in quotes. The rest in words, once for all the summaries of a kind."""
    phrases = {own.name: own.stands_for for own in variables if not own.is_column}
    phrases |= {name: name for name in (PRESELECTION, SPLIT_GROUPS, RELATEDNESS)}
    quoted = some([name for name in names if name not in phrases], 8)
    worded = dict.fromkeys(phrases[name] for name in names if name in phrases)
    return in_words([*filter(None, [quoted]), *worded])


def _of_the_study(
    result: AnyEvaluation, as_read: Dataset, markers: list[str], seems_preselected: bool
) -> dict[str, str]:
    """Doubts that no regression can settle, each with its advice."""
    rows = as_read.features.rows_of(markers)
    doubts = {
        name: f"{name!r} predicts the outcome perfectly. If it is a copy of the outcome, add "
        f"{option('ignore', name)}. If it was measured, name it in {option('numeric')} or "
        f"{option('categorical')}."
        for name in perfect_features(as_read, rows[rows >= 0])
    }
    if seems_preselected:
        doubts[PRESELECTION] = (
            "Nearly every feature is associated with the outcome. If the table was filtered on "
            "these samples' outcomes, every estimate is optimistic: give the unfiltered table. If "
            "the features were chosen on other samples, add "
            f"{option('chosen_elsewhere', True)}."
        )
    groups = result.data.design.groups
    if groups and not groups.columns and groups.relatives > len(as_read) / 2:
        doubts[RELATEDNESS] = (
            "Most samples have a close relative. Those were kept in one fold, but more distant "
            "relatives are not detected, and may make the estimates optimistic. Name the families "
            f"or lines with {option('group')}."
        )
    if not result.is_locked and (share := leaked_share(result.folds, result.data)) > _HARMLESS_LEAK:
        doubts[SPLIT_GROUPS] = (
            f"{option('fold_by')} cuts through groups that were found in the data: {share:.1%} of "
            "the tested samples have one of their group in training. The folds are kept, but the "
            "estimates may be optimistic."
        )
    return doubts


def _headline(result: AnyEvaluation, predicts: bool, doubts: str) -> str:
    subject = "the model" if result.is_locked else "the procedure"
    if not predicts:
        return f"Unsupported: these data do not show that {subject} predicts better than chance."
    samples = "new" if result.is_locked else "held-out"
    claim = f"{subject} predicts {samples} samples better than chance"
    if not doubts:
        adding = ", the markers add to the covariates" if COVARIATES in result.tested else ""
        return f"Supported: {claim}{adding}, and no recorded confounder explains that."
    main = result.estimates[OWN_METHOD][Key(result.main_metric)]
    return (
        f"Qualified: {claim}, with a {metric_name(result.main_metric)} of {main}, but these data "
        f"cannot separate that from {doubts}."
    )


def _of_variables(
    result: AnyEvaluation, adjusted: Estimate | None, names: list[str], others: OtherVariables
) -> Iterator[str]:
    named = _named(names, others.variables)
    if adjusted:
        yield f"Adjusted for {named}, {_the_metric(result.ranking_metric)} is {adjusted}."
    elif names and result.folds_with_markers():
        yield (
            f"The {result.outcome.noun} is completely confounded with {named}, so there is no "
            "adjusted estimate."
        )
    if others.restating:
        yield (
            "Not tested as confounders, because they restate the outcome or are another endpoint: "
            f"{some(others.restating, 8)}."
        )
    if others.untested:
        yield (
            "Not tested as confounders, because their text differs in most samples: "
            f"{some(others.untested, 8)}."
        )


def _of_empty_panels(result: AnyEvaluation) -> Iterator[str]:
    chose, folds = result.folds_with_markers(), len(result.folds)
    if not chose:
        opening = "The model has no marker" if result.is_locked else "No fold chose a marker"
        yield (
            f"{opening}, so these estimates are of {some(result.covariates)} alone, and what "
            "markers could add was not measured."
        )
    elif chose < folds:
        yield f"Only {chose} of the {folds} folds chose a marker; the rest had only covariates."


def _of_gains(result: AnyEvaluation) -> Iterator[str]:
    """What the markers add to any covariates, each block to the others, and all to a signature."""
    metric, blocks = result.ranking_metric, sorted(result.data.features.blocks)
    compared = [(COVARIATES, "The markers add", f"to {some(result.covariates)}")]
    for block in blocks:
        others = [name for name in blocks if name != block]
        method = ONLY + others[0] if len(others) == 1 else WITHOUT + block
        compared.append((method, f"The block {block!r} adds", "to the other blocks"))
    for method in result.tested:
        if method.startswith(SIGNATURE):
            name = method.removeprefix(SIGNATURE)
            compared.append((method, "The panel gains", f"over the signature {name!r}"))
    for method, opening, ending in compared:
        added = result.estimates.get(method, {}).get(Key(f"{metric}_difference"))
        if added and added.low is not None:
            yield f"{opening} {added} in {metric_name(metric)} {ending}."


def metric_name(metric: str) -> str:
    names = {"auc": "AUC", "spearman": "Spearman correlation", "concordance": "Harrell's C"}
    return names.get(metric, metric.replace("_", " "))


def _the_metric(metric: str) -> str:
    return metric_name(metric) if metric == "concordance" else f"the {metric_name(metric)}"
