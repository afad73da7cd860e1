"""What an evaluation shows, in a sentence, and what speaks against it."""

from dataclasses import dataclass

from bayestwostep.errors import option, some
from bayestwostep.evaluation.methods import COVARIATES, ONLY, OWN_METHOD, WITHOUT
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import AnyEvaluation, Confounder

_SIGNIFICANT = 0.05
_NOT_SHOWN = "These data do not show that"
_HARMLESS_LEAK = 0.05  # of the samples, which moves an accuracy by 2.5 points at most


@dataclass(frozen=True, eq=False)
class Verdict:
    headline: str
    is_positive: bool
    findings: list[str]  # about confounders that the panel survives
    doubts: list[str]


def verdict_of(result: AnyEvaluation) -> Verdict:
    main = result.estimates[OWN_METHOD][Key(result.main_metric)]
    beats_chance = main.low is not None and main.low > result.chance
    if result.permutation is not None and result.permutation.p > _SIGNIFICANT:
        beats_chance = False
    rivals = [found for found in result.confounders if beats_chance and _may_explain(found, result)]
    findings = [_described(found, result) for found in result.confounders if found not in rivals]
    doubts = [f"{_described(found, result)} {_advice(found)}" for found in rivals]
    added = result.estimates.get(COVARIATES, {}).get(Key(f"{result.ranking_metric}_difference"))
    if added is not None:
        metric = metric_name(result.ranking_metric)
        findings.append(f"To {some(result.covariates)} the markers add {added} in {metric}.")
    findings += _worth_of_blocks(result)
    if result.seems_preselected:
        doubts.append(
            "Nearly every feature separates the classes, so the table was probably filtered on "
            "these labels, which makes every figure optimistic. Give the unfiltered table, or add "
            f"{option('chosen_elsewhere', True)} if other samples chose the features."
        )

    if result.leaked_share:
        doubts.append(
            f"{option('fold_by')} cuts through groups that were found in the data: "
            f"{result.leaked_share:.1%} of the tested samples have one of their group in training. "
            "The folds are kept, but the figures may be optimistic."
        )

    subject = "the model" if result.is_locked else "the procedure"
    not_shown = f"{_NOT_SHOWN} {subject} predicts"
    if not beats_chance:
        headline = f"{not_shown} better than chance."
    elif added is not None and (added.low or 0) <= 0:
        headline = f"{_NOT_SHOWN} the markers add anything to {some(result.covariates)}."
    elif rivals:
        headline = (
            f"{not_shown} the {result.outcome.noun} beyond {some(found.name for found in rivals)}."
        )
    elif result.seems_preselected:
        headline = f"{not_shown} new samples, as the table was probably filtered on its labels."
    elif result.leaked_share > _HARMLESS_LEAK:
        headline = f"{not_shown} new patients, as the folds cut through groups."
    else:
        adding = "" if added is None else ", and the markers add to the covariates"
        headline = f"{subject.capitalize()} predicts held-out samples better than chance{adding}."
    return Verdict(headline, not headline.startswith(_NOT_SHOWN), findings, doubts)


def _worth_of_blocks(result: AnyEvaluation) -> list[str]:
    """What each adds to all the others, if they were compared."""
    blocks, metric, lines = sorted(result.data.features.blocks), result.ranking_metric, []
    for block in blocks:
        others = [name for name in blocks if name != block]
        method = ONLY + others[0] if len(others) == 1 else WITHOUT + block
        if added := result.estimates.get(method, {}).get(Key(f"{metric}_difference")):
            lines.append(f"To the other blocks, {block!r} adds {added} in {metric_name(metric)}.")
    return lines


def metric_name(metric: str) -> str:
    names = {"auc": "AUC", "spearman": "Spearman correlation"}
    return names.get(metric, metric.replace("_", " "))


def _may_explain(confounder: Confounder, result: AnyEvaluation) -> bool:
    within = confounder.panel_within
    survives = within is not None and within.low is not None and within.low > result.ranking_chance
    return not (survives or confounder.is_removed)


def _described(confounder: Confounder, result: AnyEvaluation) -> str:
    metric, predicted = metric_name(result.ranking_metric), result.outcome.noun
    figure = f"{metric} {confounder.own:.3f}"
    alone = f"{some([confounder.name])} predicts the {predicted} by itself ({figure})"
    if confounder.is_removed:
        alone += ", though the samples were downsampled to one depth"
    if confounder.panel_within is None:
        return f"{alone}; the {predicted} never varies within its levels."
    return f"{alone}; within its levels the panel's {metric} is {confounder.panel_within}."


def _advice(confounder: Confounder) -> str:
    if not confounder.is_column:
        return "The markers may only echo it."
    name = confounder.name
    return (
        f"The markers may only echo it; {option('covariates', [name])} shows what they add. If it "
        f"follows from the outcome, and could not have marked the samples, add "
        f"{option('ignore', name)}."
    )
