"""A table made ready for a procedure: its labelled samples, their design, and the dataset."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from bayestwostep.arrays import Ints
from bayestwostep.data.covariates import covariates_of
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.graded import graded_outcome, refuse_uninformative, with_known_outcomes
from bayestwostep.data.labels import check_classes, labelled, required_positive
from bayestwostep.data.table import Measurements, Table
from bayestwostep.errors import DataError, UsageError, errors_at, option, some
from bayestwostep.guards.columns import distinct_values
from bayestwostep.guards.depth import depth_remedy
from bayestwostep.guards.designs import announcements, designed
from bayestwostep.guards.fingerprints import fingerprints_of
from bayestwostep.guards.giveaways import without_giveaways
from bayestwostep.options.steps import NO_COLUMN, SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.binned_tables import binned_table
from bayestwostep.panels.housekeeping import Housekeeping
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.procedure import Procedure
from bayestwostep.panels.quality import with_references
from bayestwostep.panels.rescaling import ASSUMPTION, refuse_small_cohorts
from bayestwostep.panels.selection import Selection
from bayestwostep.panels.subsampling import ENOUGH_SAMPLES, leaves_some_out
from bayestwostep.panels.thresholds import OperatingPoint, Rate
from bayestwostep.tasks.runner import SERIAL, Runner


@dataclass(frozen=True, eq=False)
class Study:
    table: Table  # without the samples and columns that were left out
    unfitted: Dataset  # which folds can be cut from
    procedure: Procedure
    asked: SelectOptions  # before anything was found or filled in

    @staticmethod
    def of(
        table: Table, read: ReadOptions, options: SelectOptions, needs_labels: bool = True
    ) -> "Study":
        """Without `needs_labels` the table is only to be binned, for which no design matters."""
        procedure = Procedure.from_options(options)
        kept = {*read.categorical, *read.numeric, *options.features, *options.include}
        needs_outcome = needs_labels or procedure.binning.uses_labels
        if read.graded_by:
            options.refuse_those_for_classes(read.graded_by)
            table = with_known_outcomes(without_giveaways(table, kept), read)
            refuse_uninformative(table, graded_outcome(table))
        elif needs_outcome or read.label or read.picks_classes or any(table.labels):
            table = labelled(without_giveaways(table, kept), read)
            if needs_outcome or not len(table.samples):
                check_classes(table)
        else:
            table = replace(table, label=None)
        seeks_batches = options.rescale or (needs_labels and procedure.seeks_batches)
        table, data = designed(
            table,
            group=options.group if needs_labels else NO_COLUMN,
            batch=options.batch or (None if seeks_batches else NO_COLUMN),
            seeks_counts=procedure.per_sample == "auto",
            kept=kept,
            no_counts=read.numeric,
        )
        if options.rescale:
            refuse_small_cohorts(data.name, data.measurements_of().cohorts, len(data))
        data = replace(data, covariates=_covariates(data, options.covariates, read))
        point = _operating_point(options, data, read.one_vs_rest)
        procedure = replace(procedure, operating_point=point)
        return Study(table, procedure.before_folds(data), procedure, options)

    @cached_property
    def data(self) -> Dataset:
        """Prepared as all the samples call for."""
        return self.procedure.prepared(self.unfitted)

    @property
    def announcements(self) -> tuple[str, ...]:
        """The automatic steps, a line each."""
        data, asked = self.unfitted, self.asked
        lines = announcements(data, group=asked.group, batch=asked.batch)
        if self.procedure.rescales:
            batches = data.design.batches
            each = f"Each {batches.column!r}" if batches else "The table, as one cohort,"
            lines.append(f"{each} is binned by its own quantiles, {ASSUMPTION}.")
        if self.procedure.subsamples and leaves_some_out(data):
            lines.append(f"Each panel learns from a draw of about {ENOUGH_SAMPLES:,} samples.")
        normalisation = self.procedure.normalisation(data)
        if isinstance(normalisation, Housekeeping):
            lines.insert(0, f"First, {normalisation.description}.")
        elif data.design.reads and normalisation:
            stops = f"{option('per_sample', 'none')} stops that"
            remedy = normalisation.description
            if depth_remedy(data).levels is not None:
                remedy += ", and as depth follows the outcome, samples are compared at like depths"
            lines.insert(0, f"These are counts, so {remedy}; {stops}.")
        return tuple(lines)

    def select(self, runner: Runner = SERIAL) -> Selection:
        """The panel of all the samples."""
        procedure = self.procedure
        selection = procedure.select(self.data, runner)
        procedure.ranker.refuse_unmet_cutoff(self.data, procedure.binning, selection.markers)
        return replace(selection, panel=with_references(selection.panel, self.data))

    def to_save(self, panel: Panel) -> Panel:
        return replace(panel, fingerprints=fingerprints_of(self.table, panel.inputs.names))

    def binned(self, features: Ints | None = None, with_cuts: bool = False) -> Table:
        """Some features, or all, as bin numbers."""
        return binned_table(self.table, self.data, self.procedure.binning, features, with_cuts)


def _covariates(data: Dataset, asked: Sequence[str], read: ReadOptions) -> Measurements | None:
    with errors_at(data.name):
        names = sorted(set(map(data.table_samples.column_named, asked)))
    if outcomes := set(names).intersection(data.outcome.columns):
        raise UsageError(f"{some(outcomes)} is the outcome, so it cannot be a covariate.")
    columns = {name: data.annotation(name) for name in names}
    if unvaried := [name for name, cells in columns.items() if distinct_values(cells) < 2]:
        raise DataError(f"{data.name}: the covariate {some(unvaried)} never varies.")
    return covariates_of(data.name, columns, read.categorical, read.numeric)


def _operating_point(
    options: SelectOptions, data: Dataset, one_vs_rest: str | None
) -> OperatingPoint | None:
    if not (wanted := options.specificity or options.sensitivity):
        return None
    rate: Rate = "specificity" if options.specificity else "sensitivity"
    if data.outcome.count != 2:
        raise UsageError(
            f"{option(rate)} needs two classes. Choose one with {option('one_vs_rest')}."
        )
    positive = required_positive(data.outcome.names, options.positive or one_vs_rest, rate)
    return OperatingPoint(rate, wanted, positive)
