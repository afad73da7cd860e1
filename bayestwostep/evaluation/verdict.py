"""What an evaluation shows, in a sentence, and what speaks against it."""

from dataclasses import dataclass

from bayestwostep.errors import option, some
from bayestwostep.evaluation.methods import OWN_METHOD
from bayestwostep.evaluation.metrics import Key
from bayestwostep.evaluation.results import Confounder, Evaluation

_SIGNIFICANT = 0.05
_CHANCE_AUC = 0.5
_HARMLESS_LEAK = 0.05  # of the samples, which moves an accuracy by 2.5 points at most


@dataclass(frozen=True)
class Verdict:
    headline: str
    is_positive: bool
    findings: list[str]  # about confounders that the panel survives
    doubts: list[str]


def verdict_of(result: Evaluation) -> Verdict:
    balanced = result.estimates[OWN_METHOD][Key("balanced_accuracy")]
    beats_chance = balanced.low is not None and balanced.low > result.chance
    if result.permutation is not None and result.permutation.p > _SIGNIFICANT:
        beats_chance = False
    rivals = [found for found in result.confounders if beats_chance and _may_explain(found)]
    findings = [_described(found) for found in result.confounders if found not in rivals]
    doubts = [f"{_described(found)} {_advice(found)}" for found in rivals]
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

    not_shown = "These data do not show that the procedure predicts"
    if not beats_chance:
        headline = f"{not_shown} better than chance."
    elif rivals:
        headline = f"{not_shown} the class beyond {some(found.name for found in rivals)}."
    elif result.seems_preselected:
        headline = f"{not_shown} new samples, as the table was probably filtered on its labels."
    elif result.leaked_share > _HARMLESS_LEAK:
        headline = f"{not_shown} new patients, as the folds cut through groups."
    else:
        headline = "The procedure predicts held-out samples better than chance."
    return Verdict(headline, not headline.startswith(not_shown), findings, doubts)


def _may_explain(confounder: Confounder) -> bool:
    within = confounder.panel_auc
    survives = within is not None and within.low is not None and within.low > _CHANCE_AUC
    return not (survives or confounder.is_removed)


def _described(confounder: Confounder) -> str:
    alone = f"{some([confounder.name])} predicts the class by itself (AUC {confounder.own_auc:.3f})"
    if confounder.is_removed:
        alone += ", though the samples were thinned to one depth"
    if confounder.panel_auc is None:
        return f"{alone}; the class never varies within its levels."
    return f"{alone}; within its levels the panel's AUC is {confounder.panel_auc}."


def _advice(confounder: Confounder) -> str:
    if not confounder.is_column:
        return "The markers may only echo it."
    return (
        f"The markers may only echo it. If it follows from the class, and could not have marked "
        f"the samples, add {option('ignore', confounder.name)}."
    )
