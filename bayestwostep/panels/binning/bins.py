"""Values become bin numbers."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from bayestwostep.arrays import (
    EVERY,
    MISSING,
    Bools,
    Codes,
    Floats,
    Index,
    Ints,
    Numbers,
    as_floats,
)
from bayestwostep.counting.bins import assign_bins, bin_counts, cell_keys, recoded
from bayestwostep.counting.cuts import quantile_cuts, rounded_cuts, width_cuts
from bayestwostep.counting.mdl_cuts import mdl_cuts
from bayestwostep.data.columns import Columns, columns_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.disclosure import FEWEST_PEOPLE, closing_places, people_with
from bayestwostep.data.features import Kind
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.outcomes.outcome import Outcome
from bayestwostep.data.storage import RowStore
from bayestwostep.options.steps import BinMethod
from bayestwostep.records import record, value_record

_MOST_BINS_FOR_CLASSES = 30  # more cost time, and rarer classes get steps
_ROOM_OF_A_STEP = 0.1  # of the way to the nearest value, which costs a digit


@record
class Bins:
    cuts: Floats  # (features, bins - 1), in the precision in which values are compared
    categorical: Bools  # (features,) whose values are bin numbers already
    known: Bools  # (features, bins) the bins that exist; any other category counts as missing

    def __getitem__(self, features: Index) -> "Bins":
        return Bins(self.cuts[features], self.categorical[features], self.known[features])

    @property
    def width(self) -> int:
        """The most bins that a feature may have."""
        return int(self.known.shape[1])

    @property
    def counts(self) -> Ints:
        """How many bins each feature has."""
        return np.asarray(self.known.sum(axis=1))

    def assign(self, values: Numbers) -> Codes:
        """The bin of each value, (features, samples)."""
        if not self.categorical.any():
            return assign_bins(_in_precision(values, self.cuts.dtype.type), self.cuts)
        codes, numeric = as_codes(values), ~self.categorical
        if numeric.any():
            codes[numeric] = self[numeric].assign(values[numeric])
        with_gaps = self.categorical & ~self.known.all(axis=1)
        if_known = np.where(self.known[with_gaps], np.arange(self.width), MISSING)
        codes[with_gaps] = recoded(codes[with_gaps], if_known)
        return codes

    def listed_cuts(self, feature: int) -> list[float]:
        """One feature's cuts as the shortest decimals that read back as themselves."""
        cuts = self.cuts[feature]
        finite = np.maximum(cuts[cuts < np.inf], np.finfo(cuts.dtype).min)  # JSON has no -inf
        return [float(str(cut)) for cut in finite]


@record
class Binned:
    """Some features of a dataset, binned."""

    features: Ints
    bins: Bins
    codes: Codes  # (features, samples)
    fitted_on: Index  # the samples that set the bins
    even: Bools  # (features,) whose bins are equal steps of a cohort's own quantiles
    steps: Ints | None = None  # (features,) the first bin past a clean split of classes, or 0

    def __getitem__(self, chosen: Index) -> "Binned":
        return Binned(
            self.features[chosen],
            self.bins[chosen],
            self.codes[chosen],
            self.fitted_on,
            self.even[chosen],
            None if self.steps is None else self.steps[chosen],
        )

    def __len__(self) -> int:
        return len(self.features)

    def shares_up_to_cuts(self) -> Floats:
        """Of each feature's values that are present: (features, bins - 1)."""
        width = self.bins.width
        totals = bin_counts(cell_keys(self.codes, width), width).cumsum(axis=1)
        shares: Floats = totals[:, : width - 1] / np.maximum(totals[:, -1:], 1)
        return shares

    def without_gaps(self) -> "Binned":
        """The same with the known bins of each feature numbered from 0."""
        bins = self.bins
        codes = recoded(self.codes, bins.known.cumsum(axis=1) - 1)
        known = np.arange(bins.width) < bins.counts[:, None]
        return replace(self, bins=replace(bins, known=known), codes=codes)


@value_record
class Binning:
    method: BinMethod = "quantile"
    bins: int = 15  # as accurate as 30, and a marker's points then fit on a page

    @property
    def uses_labels(self) -> bool:
        return self.method == "mdl"

    def _precision(self, data: Dataset) -> type[np.floating]:
        """A value may lie on a quantile cut. In single precision it then gets the same bin
        whether a file holds doubles, floats or their decimal spelling."""
        is_single = self.method == "quantile" and not data.features.need_doubles
        return np.float32 if is_single else np.float64

    def for_classes(self, classes: int) -> "Binning":
        """With a bin for each, or else a marker's top bin would mix its class with others."""
        bins = max(self.bins, min(classes, _MOST_BINS_FOR_CLASSES))
        return self if self.method == "width" else replace(self, bins=bins)

    def coarsened(self, bins: int) -> "Binning":
        """The same with at most so many quantile bins."""
        return replace(self, bins=min(self.bins, bins)) if self.method == "quantile" else self

    def values(self, data: Dataset, features: Index) -> Floats:
        """Of numeric features, as they are compared with cuts."""
        return _in_precision(data.matrix.take_stored(features), self._precision(data))

    def apply(self, data: Dataset, features: slice | Ints, fitted_on: Index = EVERY) -> Binned:
        """Fit bins to the samples `fitted_on`, and assign every sample to them."""
        precision = self._precision(data)
        if isinstance(features, slice):
            features = np.arange(*features.indices(len(data.features)))
        level_counts = data.features.level_counts[features]
        values = data.matrix.take_stored(features)
        if not level_counts.all():
            values = _in_precision(values, precision)
        values = np.ascontiguousarray(values)
        outcome = data.outcome.subset(fitted_on)
        bins = self._fit(values[:, fitted_on], level_counts, outcome, precision)
        if not data.features.levels_declared:
            _forget_unseen_levels(bins, values[:, fitted_on])
        for row in np.flatnonzero(data.features.kinds[features] == Kind.COVARIATES).tolist():
            self._hide_rare_values(bins, row, values[row, fitted_on], data.units[fitted_on])
        even = (data.features.kinds[features] == Kind.QUANTILES) & (self.method == "quantile")
        if even.any():
            bins.cuts[even, : self.bins - 1] = np.arange(1, self.bins)[: bins.width - 1] / self.bins
            bins.known[even, : self.bins] = True
        return Binned(features, bins, bins.assign(values), fitted_on, even)

    def _hide_rare_values(self, bins: Bins, row: int, values: Numbers, people: Ints) -> None:
        """A covariate's levels and cuts are saved, so each must stand for several people."""
        values = as_floats(values)
        values, people = values[~np.isnan(values)], people[~np.isnan(values)]
        if bins.categorical[row]:
            bins.known[row] &= people_with(values.astype(int), people, bins.width) >= FEWEST_PEOPLE
            return
        cuts = bins.cuts[row].copy()
        kept = closing_places(people_with(np.searchsorted(cuts, values), people), FEWEST_PEOPLE)[
            :-1
        ]
        bins.cuts[row] = np.pad(cuts[kept], (0, len(cuts) - len(kept)), constant_values=np.inf)
        bins.known[row, 1:] = bins.cuts[row] < np.inf

    def rounded(self, binned: Binned, data: Dataset) -> Bins:
        """With quantile cuts that a reader can use, and that part the training samples alike."""
        bins = binned.bins
        rows = np.flatnonzero(~bins.categorical & ~binned.even)
        if self.method != "quantile" or not len(rows):
            return bins
        cuts, room = bins.cuts.copy(), np.ones(bins.cuts.shape)
        if binned.steps is not None:  # its place in the gap between two classes was chosen
            room[np.arange(1, bins.width) == binned.steps[:, None]] = _ROOM_OF_A_STEP
        cuts[rows] = rounded_cuts(cuts[rows], self.values(data, binned.features[rows]), room[rows])
        return replace(bins, cuts=cuts)

    def _fit(
        self, values: Numbers, level_counts: Ints, outcome: Outcome, precision: type[np.floating]
    ) -> Bins:
        categorical = level_counts > 0
        width = int(np.where(categorical, level_counts, self.bins).max(initial=1))
        # In this order, numpy runs along the many features and not the few bins.
        cuts = np.full((len(values), width - 1), np.inf, precision, order="F")
        if not categorical.all():
            numeric: Index = ~categorical if categorical.any() else EVERY  # which copies nothing
            cuts[numeric, : self.bins - 1] = self._cuts(as_floats(values[numeric]), outcome)
        known = np.ones((len(values), width), bool, order="F")
        known[:, 1:] = cuts < np.inf
        known[categorical] = np.arange(width) < level_counts[categorical, None]
        return Bins(cuts, categorical, known)

    def _cuts(self, values: Floats, outcome: Outcome) -> Floats:
        match self.method:
            case "quantile":
                return quantile_cuts(values, self.bins)
            case "width":
                return width_cuts(values, self.bins)
            case "mdl":
                return mdl_cuts(values, outcome.strata, len(outcome.class_names), self.bins)


def _forget_unseen_levels(bins: Bins, training: Numbers) -> None:
    if bins.categorical.any():
        codes = as_codes(training if bins.categorical.all() else training[bins.categorical])
        seen = [(codes == level).any(axis=1) for level in range(bins.width)]
        bins.known[bins.categorical] = np.stack(seen, axis=1)


def as_codes(values: Numbers) -> Codes:
    if values.dtype != np.uint8:
        values = np.fmax(np.fmin(values, MISSING), 0)  # fmin passes over NaN
    return values.astype(np.uint8)


def _in_precision(values: Numbers, precision: type[np.floating]) -> Floats:
    with np.errstate(over="ignore"):
        return as_floats(values).astype(precision, copy=False)


def binned_table(
    data: Dataset, binning: Binning, features: Ints | None = None, with_cuts: bool = False
) -> Dataset:
    """Some features, or all, as bin numbers and in the order of the file."""
    chosen = np.arange(len(data.features)) if features is None else features
    store, cuts = RowStore(len(data), len(chosen)), {}
    for span in data.matrix.subset(chosen).spans():
        binned = binning.apply(data, chosen[span])
        store.append(binned.codes)
        if with_cuts:
            names = data.features.names_of(binned.features)
            for row in np.flatnonzero(~binned.bins.categorical).tolist():
                cuts[names[row]] = tuple(binned.bins.listed_cuts(row))
        data.matrix.release()
    if features is not None:
        data = data.with_features(features.tolist())
    with_limits = replace(data.features, cuts=cuts)
    return replace(data, matrix=Matrix.of(store.finish()), features=with_limits).in_file_order()


def cut_table(binned: Dataset) -> Columns:
    """A row for each bin: the values above `lower` up to and including `upper`, or a category."""
    rows: list[tuple[object, ...]] = []
    for position, name in enumerate(binned.features.names):
        if name in binned.features.cuts:
            limits = pairwise((-np.inf, *binned.features.cuts[name], np.inf))
            rows += [(name, i, lower, upper, None) for i, (lower, upper) in enumerate(limits)]
        else:
            levels = binned.features.describe(position).levels
            rows += [(name, i, None, None, level) for i, level in enumerate(levels)]
    return columns_of("feature bin lower upper category", rows)
