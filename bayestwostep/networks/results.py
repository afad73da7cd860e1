"""A learned structure as tidy tables, each a mapping from column names to columns."""

from collections.abc import Sequence
from itertools import compress, islice

import numpy as np

from bayestwostep.arrays import MISSING
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.errors import option
from bayestwostep.networks.graphs import arcs_of, markov_blanket, members
from bayestwostep.networks.learning import Structure
from bayestwostep.networks.signs import arc_signs

MOST_WRITTEN_TIES = 10_000  # their number may be astronomical
_ROWS_PER_VARIABLE = 5  # with fewer, the BIC gives noise about an arc for every few variables


def arc_table(structure: Structure) -> Columns:
    """One row per arc. `mdl_gain` is how much the MDL would rise without it."""
    names, graph, score = structure.observations.names, structure.graph, structure.score
    signs = arc_signs(structure)
    rows = (
        (
            names[parent],
            names[child],
            bool(structure.compelled[child] >> parent & 1),
            max(0.0, score.misfit(child, 0) - score.misfit(child, 1 << parent)) / score.rows,
            score.cost(child, graph[child] ^ 1 << parent) - score.cost(child, graph[child]),
            *(_confidence(structure, parent, child) if structure.confidence else ()),
            signs.get((parent, child)),
        )
        for parent, child in arcs_of(graph)
    )
    bootstrapped = " strength direction" if structure.confidence else ""
    return columns_of(f"from to compelled mutual_information mdl_gain{bootstrapped} sign", rows)


def _confidence(structure: Structure, parent: int, child: int) -> tuple[float | None, float | None]:
    names, confidence = structure.observations.names, structure.confidence
    if not confidence or structure.observations.selected_by in (names[parent], names[child]):
        return None, None
    if not confidence.strength(parent, child):
        return 0, None
    return confidence.strength(parent, child), confidence.direction(parent, child)


def strength_table(structure: Structure) -> Columns:
    """Every edge that any replicate had, strongest first, in its commoner direction."""
    names, confidence = structure.observations.names, structure.confidence
    assert confidence is not None
    arcs = (
        pair if confidence.direction(*pair) >= 0.5 else pair[::-1] for pair in confidence.pairs()
    )
    rows = ((names[a], names[b], *_confidence(structure, a, b)) for a, b in arcs)
    return columns_of("from to strength direction", (row for row in rows if row[2] is not None))


def tie_table(structure: Structure) -> Columns:
    """The arcs of each network that survived mi-mdl, numbered from 1."""
    names, survivors = structure.observations.names, structure.survivors
    assert survivors is not None
    numbered = enumerate(islice(survivors.graphs(), MOST_WRITTEN_TIES), 1)
    rows = ((number, names[a], names[b]) for number, graph in numbered for a, b in arcs_of(graph))
    return columns_of("network from to", rows)


def neighbourhood(
    structure: Structure, arcs: Columns, centres: Sequence[str]
) -> tuple[list[str], Columns]:
    """Those nodes with their Markov blankets, and the arcs among them; or with none, everything."""
    names = structure.observations.names
    if not centres:
        return names, arcs
    blankets = (markov_blanket(structure.graph, names.index(centre)) for centre in centres)
    shown = {*centres, *(names[member] for blanket in blankets for member in blanket)}
    inside = [{*ends} <= shown for ends in zip(arcs["from"], arcs["to"])]
    return sorted(shown), {name: list(compress(cells, inside)) for name, cells in arcs.items()}


def isolated_names(structure: Structure) -> list[str]:
    """The variables that no arc touches."""
    joined = {end for arc in arcs_of(structure.graph) for end in arc}
    return [name for v, name in enumerate(structure.observations.names) if v not in joined]


def notes_on(structure: Structure) -> list[str]:
    seen, notes = structure.observations, []
    if seen.codes.max() == MISSING:
        notes.append(
            f"{(seen.codes == MISSING).mean():.2%} of the cells are missing. They were filled by "
            "structural EM, and each arc was then confirmed on observed cells."
        )
    if seen.source_features and structure.penalty.arc:
        withheld = " The strength of its own arcs is withheld." if structure.confidence else ""
        notes.append(
            f"{seen.selected_by!r} chose these features among {seen.source_features:,}, so each "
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
    if sum(levels > 1 for levels in structure.cases.levels) < 2:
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
    saved = score.misfit(child, 0) - score.misfit(child, 1 << parent)
    return (
        f"with {score.rows:,} rows, none pays for itself. The closest, between {names[child]} and "
        f"{names[parent]}, saves {saved:z.2f} nats and costs {saved + loss:.2f}. "
        "The variables are independent, or need more rows or fewer states."
    )
