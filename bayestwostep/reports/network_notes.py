"""What the user should know of a learned structure, in words."""

import numpy as np

from bayestwostep.arrays import MISSING
from bayestwostep.errors import option
from bayestwostep.networks.graphs import arcs_of, members
from bayestwostep.networks.learning import Structure

_ROWS_PER_VARIABLE = 5  # with fewer, the BIC gives noise about an arc for every few variables


def isolated_names(structure: Structure) -> list[str]:
    """The variables that no arc touches."""
    joined = {end for arc in arcs_of(structure.graph) for end in arc}
    return [name for v, name in enumerate(structure.observations.names) if v not in joined]


def notes_on(structure: Structure) -> list[str]:
    data, notes = structure.observations, []
    if data.has_missing:
        notes.append(
            f"{(data.codes == MISSING).mean():.2%} of the cells are missing. They were filled by "
            "structural EM, and each arc was then confirmed on observed cells."
        )
    if data.source_features and structure.penalty.arc:
        withheld = " The strength of its own arcs is withheld." if structure.confidence else ""
        notes.append(
            f"{data.selected_by!r} chose these features among {data.source_features:,}, so each "
            f"arc pays for that search too.{withheld}"
        )
    return notes


def warnings_on(structure: Structure) -> list[str]:
    """The reasons not to take a graph at its face."""
    warnings, score = [], structure.score
    if not any(structure.graph):
        warnings.append(f"No arcs: {_why_no_arcs(structure)}")
    elif (
        score.rows < _ROWS_PER_VARIABLE * score.size
        and not structure.penalty.arc
        and not structure.confidence
    ):
        warnings.append(
            f"With so few rows for the variables, the BIC admits arcs by chance; "
            f"{option('penalty', 'sparse')} does not."
        )
    if structure.survivors and structure.survivors.capped:
        warnings.append("A connected component had too many ties to keep, so some were dropped.")
    label = structure.observations.selected_by
    if label and not (structure.penalty.arc and structure.observations.source_features):
        withheld = " Their bootstrap strength is withheld." if structure.confidence else ""
        warnings.append(
            f"These features or their bins were chosen with {label!r}, so arcs that touch it "
            f"would appear even in noise.{withheld}"
        )
    return warnings


def _why_no_arcs(structure: Structure) -> str:
    score, names = structure.score, structure.observations.names
    allowed = structure.constraints.allowed
    if sum(levels > 1 for levels in structure.filled.levels) < 2:
        return "fewer than two variables vary."
    if not any(allowed) or not structure.constraints.max_parents:
        return "the prior knowledge permits none."
    if structure.confidence and structure.confidence.votes:
        return f"no edge reached the strength of {structure.threshold:g}."
    closest = []
    for child in (child for child in range(score.size) if allowed[child]):
        costs = score.neighbours(child, []).costs[0]
        parents = np.array(members(allowed[child]))
        parent = int(parents[costs[parents].argmin()])
        closest.append((costs[parent] - costs[-1], child, parent))
    loss, child, parent = min(closest)
    if loss < 0:
        return "none pays for itself on the cells that were observed, or in the replicates."
    saved = score.log_loss(child, 0) - score.log_loss(child, 1 << parent)
    return (
        f"with {score.rows:,} rows, none pays for itself. The closest, between {names[child]} and "
        f"{names[parent]}, saves {saved:z.2f} nats and costs {saved + loss:.2f}. "
        "The variables are independent, or need more rows or fewer states."
    )
