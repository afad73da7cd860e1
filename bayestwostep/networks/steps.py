"""The intermediate tables that the published method lets its users inspect, in nats."""

import math
from itertools import product

import numpy as np

from bayestwostep.counting.families import joint_counts
from bayestwostep.counting.information import entropy, mutual_information
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.errors import DataError, option
from bayestwostep.networks.learning import Structure
from bayestwostep.networks.mdl_score import MdlScore
from bayestwostep.networks.mi_mdl_search import Decision, pairs_by_information
from bayestwostep.networks.variables import Observations

MOST_STATES = 2000  # whose pairs make two million rows
FILES = ("marginals.tsv", "entropies.tsv", "joint.tsv", "pairs.tsv", "decisions.tsv")


def refuse_large_steps(observations: Observations) -> None:
    """Stop before the search if the joint table would run to millions of rows."""
    if (states := sum(observations.levels)) > MOST_STATES:
        raise DataError(
            f"{option('steps')} lists every pair of states, and takes at most {MOST_STATES:,} "
            f"states in all; there are {states:,}. Leave it out, or use fewer variables."
        )


def step_tables(structure: Structure) -> dict[str, Columns]:
    """The tables by file name.

    They count filled cells too, and measured variables by their bins.
    """
    cases = structure.cases
    seen = Observations(structure.observations.variables, cases.codes.repeat(cases.weights, axis=1))
    information = MdlScore(cases.codes, cases.levels, cases.weights).mutual_information()
    pairs = np.transpose(pairs_by_information(information)).tolist()
    tables = [*_single_tables(seen), *_pair_tables(seen, pairs)]
    if structure.survivors is not None:
        tables.append(_decision_table(structure.survivors.decisions, seen.names))
    return dict(zip(FILES, tables, strict=False))


def _single_tables(seen: Observations) -> tuple[Columns, Columns]:
    marginals, entropies = [], []
    levels, rows = seen.levels, seen.codes.shape[1]
    for number, variable in enumerate(seen.variables):
        counts = joint_counts(seen.codes, levels, [number])
        entropies.append((variable.name, len(counts), max(0.0, float(entropy(counts)))))
        for state, count in zip(variable.states, counts.tolist(), strict=True):
            marginals.append((variable.name, state, count, count / rows))
    return (
        columns_of("variable state count probability", marginals),
        columns_of("variable states entropy", entropies),
    )


def _pair_tables(seen: Observations, pairs: list[list[int]]) -> tuple[Columns, Columns]:
    cells, measures = [], []
    levels, rows = seen.levels, seen.codes.shape[1]
    for rank, pair in enumerate(pairs, 1):
        first, second = (seen.variables[end] for end in pair)
        counts = joint_counts(seen.codes, levels, pair)
        joint_entropy, information = entropy(counts.ravel()), mutual_information(counts)
        measures.append((rank, first.name, second.name, float(joint_entropy), float(information)))
        for states, count in zip(product(first.states, second.states), counts.ravel().tolist()):
            cells.append((first.name, second.name, *states, count, count / rows))
    return (
        columns_of("a b state_a state_b count probability", cells),
        columns_of("rank a b joint_entropy mutual_information", measures),
    )


def _decision_table(decisions: list[Decision], names: list[str]) -> Columns:
    rows = (
        (
            rank,
            *(names[end] for end in decision.pair),
            *(None if length == math.inf else length for length in decision.lengths),
            ",".join(decision.kept),
            str(decision.survivors),  # may outgrow any integer column
        )
        for rank, decision in enumerate(decisions, 1)
    )
    return columns_of("rank a b mdl_a_to_b mdl_b_to_a mdl_no_arc kept survivors", rows)
