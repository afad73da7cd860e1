"""Take the design of a study out of the scores, so that it makes no arcs.

Batches and depth are regressed out. Patients are a random effect, and are whitened as in
generalised least squares: unlike centring, that keeps what tells one patient from another, and
costs no degrees of freedom. The results are never ranked again, which would order tied values,
such as zeros, by their batch or depth.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import field, replace

import numpy as np

from bayestwostep.arrays import MISSING, Bools, Floats, Ints
from bayestwostep.counting.significance import chi_square_quantile
from bayestwostep.networks.graphs import set_of
from bayestwostep.networks.variables import Adjustment, Observations
from bayestwostep.records import record

_NO_VARIANCE = 1e-6  # of a standardised column, but for rounding
_CLEAR_EFFECT = 16  # chi-squared, which chance gives one column in 15,000
_MOST_PROTECTED = 10  # columns of categories; more are an assay, and no traits of the samples
_LEAST_AFFECTED = 0.05  # share of a category's variance, below which the design hardly matters
_FEWEST_PAIRS = 100  # so that even a lone pair is tested at 1%


@record
class Nuisance:
    """What may move a variable. All are (rows,) or (columns, rows)."""

    columns: Floats  # the indicators of batches, and depth
    level: Floats | None = None  # the mean score of its block of counts
    surplus: float = 0  # the share of that mean's spread which independent features would not give

    def of_rows(self, rows: Ints) -> "Nuisance":
        level = None if self.level is None else self.level[rows]
        return Nuisance(self.columns[:, rows], level, self.surplus)


@record
class Adjusted:
    for_search: Observations
    for_fitting: Observations  # not whitened, which would bias the weights
    confounded: list[str] = field(default_factory=list)  # that never vary within a batch


def group_means(values: Floats, groups: Ints) -> Floats:
    """Of each row's group, along the last axis."""
    sizes = np.bincount(groups)[groups]
    means = [np.bincount(groups, own)[groups] / sizes for own in np.atleast_2d(values)]
    return np.reshape(means, values.shape)


def is_constant_within(values: Floats, groups: Ints) -> bool:
    """Whether no group has two values, though some have two samples with one."""
    is_known = ~np.isnan(values)
    _, firsts, own = np.unique(groups[is_known], return_index=True, return_inverse=True)
    known = values[is_known]
    return len(firsts) < len(own) and bool((known == known[firsts][own]).all())


def pooled_shares(residuals: Floats, groups: Ints) -> Floats:
    """For each row, theta = 1 - sqrt(w / (w + n b)), where its group has n rows.

    The variances within and between groups, w and b, are those of a one-way analysis of variance.
    Rows less theta times their group's mean are uncorrelated (Fuller and Battese 1973).
    """
    rows, sizes, count = len(groups), np.bincount(groups)[groups], len(np.unique(groups))
    if not 1 < count < rows:
        return np.zeros(rows)
    means = group_means(residuals - residuals.mean(), groups)
    within = (residuals.var() * rows - means @ means) / (rows - count) + _NO_VARIANCE
    between = max((means @ means - (count - 1) * within) / (rows - sizes.mean()), 0)
    shares: Floats = 1 - np.sqrt(within / (within + sizes * between))
    return shares


def _whitened(values: Floats, shares: Floats, groups: Ints | None) -> Floats:
    return values if groups is None else values - shares * group_means(values, groups)


def _weights(design: Floats, values: Floats) -> Floats:
    """Of least squares, for a design (columns, rows) that need not have full rank."""
    products = design @ design.T
    ridge = _NO_VARIANCE**2 * (products.trace() + 1) * np.eye(len(design))
    weights: Floats = np.linalg.solve(products + ridge, design @ values.T).T
    return weights


def _residuals(design: Floats, values: Floats) -> Floats:
    return values - _weights(design, values) @ design


def _standard(values: Floats) -> Floats:
    centred: Floats = values - values.mean()
    return centred / (float(centred.std()) or 1)


def _clear_effects(values: Floats, design: Floats, traits: Floats) -> Floats:
    """The traits that the values clearly follow within the batches.

    They are fitted with the batches. Or part of their effect would go with the batch, and what was
    left would join all the variables that follow them.
    """
    if not len(traits):
        return traits
    left, own = _residuals(design, values), _residuals(design, traits)
    spreads = ((own**2).sum(axis=1) + _NO_VARIANCE) * (left @ left + _NO_VARIANCE)
    is_clear = (len(left) - len(design)) * (own @ left) ** 2 > _CLEAR_EFFECT * spreads
    clear: Floats = traits[is_clear]
    return clear


def _without_nuisance(
    values: Floats, nuisance: Nuisance, rows: Bools, traits: Floats, groups: Ints | None
) -> Floats:
    """Of the `rows` that have a value, which the other arguments are limited to."""
    columns = nuisance.columns[:, rows]
    columns = columns - columns.mean(axis=1, keepdims=True)
    if nuisance.level is not None:
        level = _residuals(np.vstack([np.ones(len(values)), columns]), nuisance.level[rows])
        # Features follow a surplus unequally. Too small a mean cannot show how, and counts alike.
        loading = _weights(level[None], values) if nuisance.surplus > 0 else 1
        values = values - nuisance.surplus * loading * level
    if not len(columns):
        return values
    design = np.vstack([columns, np.ones(len(values))])
    design = np.vstack([design, _clear_effects(values, design, traits)])
    weights = _weights(design, values)
    if groups is not None:  # or chance differences of the batches' patients would enter each visit
        for _ in range(2):
            shares = pooled_shares(values - weights @ design, groups)
            weights = _weights(*(_whitened(own, shares, groups) for own in (design, values)))
    left: Floats = values - weights[: len(columns)] @ columns
    return left


def adjusted(
    data: Observations,
    nuisances: Sequence[Nuisance],
    groups: Ints | None,
    past_of: Mapping[int, int],
) -> Adjusted:
    """Each variable has a nuisance. `past_of` gives the node of its last value, if it has one."""
    if groups is None and not any(len(own.columns) for own in nuisances):
        return Adjusted(data, data)
    cells = {v: np.where(data.codes[v] == MISSING, np.nan, own) for v, own in data.cells.items()}
    constants = [v for v in cells if groups is not None and is_constant_within(cells[v], groups)]
    categories = [v for v, own in enumerate(data.variables) if own.width and not own.scale]
    width = sum(data.variables[v].width for v in categories)
    traits = np.nan_to_num(data.design(categories if width <= _MOST_PROTECTED else []))

    scores, confounded = {}, []
    for v, own in data.scores.items():
        rows, scores[v] = ~np.isnan(own), own.copy()
        of_rows = None if groups is None else groups[rows]
        fitted_by = None if v in constants else of_rows
        left = _without_nuisance(own[rows], nuisances[v], rows, traits[:, rows], fitted_by)
        if left.var() < _NO_VARIANCE:
            confounded.append(data.variables[v].name)
        else:
            scores[v][rows] = left
            if of_rows is not None and v in constants:
                scores[v][rows] = group_means(left, of_rows)
    for v in categories:
        design = np.vstack([np.ones(len(data.weights)), nuisances[v].columns])
        if _residuals(design, np.nan_to_num(data.design([v]))).var() < _NO_VARIANCE:
            confounded.append(data.variables[v].name)
    for_fitting = replace(data, scores=scores, groups=groups)

    whitened = {}
    present_of = {past: present for present, past in past_of.items()}
    for v, own in scores.items():
        rows, whitened[v] = ~np.isnan(own), own.copy()
        values = _standard(own[rows])
        if groups is not None and v not in constants:
            shares = _shares_of(present_of.get(v, v), scores, past_of, groups)
            values = _standard(_whitened(values, shares[rows], groups[rows]))
        whitened[v][rows] = values

    widest = max((own.columns for own in nuisances), key=len)
    lost_rows, lost_groups = _lost_freedom(widest, groups)
    if past_of and groups is not None:  # a slow series passes for a level, so whitening centres it
        lost_rows += groups.max()
    adjustment = Adjustment(
        lost_rows,
        lost_groups,
        constants=set_of(constants),
        unproven=_unproven_pairs(data, categories, nuisances, groups, constants),
        is_dynamic=bool(past_of),
    )
    for_search = replace(data, scores=whitened, groups=groups, adjustment=adjustment)
    return Adjusted(for_search, for_fitting, confounded)


def _shares_of(
    variable: int, scores: Mapping[int, Floats], past_of: Mapping[int, int], groups: Ints
) -> Floats:
    """In a time course, the patient's effect is what the last value leaves unexplained."""
    if variable not in scores:
        return np.zeros(len(groups))
    values, shares = scores[variable], np.zeros(len(groups))
    rows = ~np.isnan(values)
    left, own = values[rows], groups[rows]
    if past_of.get(variable) in scores:
        past = np.nan_to_num(scores[past_of[variable]])[None, rows]
        left = left - _weights(past - group_means(past, own), left) @ past
    shares[rows] = pooled_shares(left, own)
    return group_means(shares, groups) / np.maximum(group_means(rows * 1.0, groups), _NO_VARIANCE)


def _basis(columns: Floats) -> Floats:
    """Orthonormal rows that span the centred columns."""
    if not len(columns):
        return columns
    centred = columns - columns.mean(axis=1, keepdims=True)
    _, lengths, axes = np.linalg.svd(centred, full_matrices=False)
    basis: Floats = axes[lengths**2 > _NO_VARIANCE]
    return basis


def _lost_freedom(columns: Floats, groups: Ints | None) -> tuple[float, float]:
    """The degrees of freedom that these columns take: in all, and between the groups."""
    basis = _basis(columns)
    if groups is None or not len(basis):
        return len(basis), 0
    return len(basis), float((group_means(basis, groups) ** 2).sum())


def _unproven_pairs(
    data: Observations,
    categories: list[int],
    nuisances: Sequence[Nuisance],
    groups: Ints | None,
    constants: Collection[int],
) -> list[int]:
    """For each variable, the others that only the design may tie it to.

    States cannot be adjusted, but their indicators can. Two categories that both follow the design
    must still be associated after that, by a score test that allows for the number of pairs.
    """
    rows, bases = data.codes.shape[1], {}
    for v in categories:
        columns = data.design([v])
        columns = np.nan_to_num(columns - np.nanmean(columns, axis=1, keepdims=True))
        level = np.zeros(rows) if nuisances[v].level is None else nuisances[v].level
        design = np.vstack([np.ones(rows), nuisances[v].columns, np.asarray(level)])
        left = _residuals(design, columns)
        if groups is not None and v not in constants:
            left = np.array([_whitened(x, pooled_shares(x, groups), groups) for x in left])
        if v in constants or (left**2).sum() < (1 - _LEAST_AFFECTED) * (columns**2).sum():
            bases[v] = _basis(left)
    unproven = [0] * len(data.variables)
    if len(bases) < 2:
        return unproven
    numbers, widths = np.array(list(bases)), np.array([len(own) for own in bases.values()])
    stacked, owners = np.vstack(list(bases.values())), np.repeat(np.arange(len(bases)), widths)
    chance = 1 / max(len(bases) * (len(bases) - 1), _FEWEST_PAIRS)
    freedoms = np.unique(np.outer(*[np.unique(widths)] * 2)).tolist()
    limits = np.array([chi_square_quantile(chance, max(own, 1)) for own in freedoms])
    lost, lost_between = _lost_freedom(max((nuisances[v].columns for v in bases), key=len), groups)
    patients = rows if groups is None else groups.max() + 1 - lost_between
    are_constant, squared = np.isin(numbers, list(constants)), stacked**2
    for v, own in bases.items():
        # A state that is rare in some batches varies only in the others, hence a robust variance.
        variances = own**2 @ squared.T + _NO_VARIANCE / rows
        squares = np.bincount(owners, ((own @ stacked.T) ** 2 / variances).sum(axis=0), len(bases))
        freedom = np.where(are_constant & (v in constants), patients, rows - lost)
        statistics = squares * freedom / rows
        is_unproven = statistics < limits[np.searchsorted(freedoms, widths * len(own))]
        unproven[v] = set_of(numbers[is_unproven].tolist())
    return unproven
