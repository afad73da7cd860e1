"""A table made ready for a procedure: its labelled samples, their design, and the dataset."""

from dataclasses import dataclass, replace
from functools import cached_property

from bayestwostep.arrays import Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.labels import check_classes, labelled
from bayestwostep.data.table import Table
from bayestwostep.errors import option
from bayestwostep.guards.depth import depth_remedy
from bayestwostep.guards.designs import announcements, designed
from bayestwostep.guards.giveaways import without_giveaways
from bayestwostep.options.steps import NO_COLUMN, SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.binned_tables import binned_table
from bayestwostep.panels.procedure import Procedure, Selection
from bayestwostep.panels.quality import with_references
from bayestwostep.tasks.runner import SERIAL, Runner


@dataclass(frozen=True)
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
        kept = {*read.categorical, *read.numeric, *options.features}
        needs_classes = needs_labels or procedure.binning.uses_labels
        if needs_classes or read.label or read.picks_classes or any(table.labels):
            table = labelled(without_giveaways(table, kept), read)
            if needs_classes or not len(table.samples):
                check_classes(table)
        else:
            table = replace(table, label=None)
        table, data = designed(
            table,
            group=options.group if needs_labels else NO_COLUMN,
            batch=options.batch
            or (None if needs_labels and procedure.seeks_batches else NO_COLUMN),
            seeks_counts=procedure.per_sample == "auto",
            kept=kept,
            no_counts=read.numeric,
        )
        return Study(table, procedure.before_folds(data), procedure, options)

    @cached_property
    def data(self) -> Dataset:
        """Normalised as all the samples call for."""
        return self.procedure.normalised(self.unfitted)

    @property
    def announcements(self) -> tuple[str, ...]:
        """The automatic steps, a line each."""
        data, asked = self.unfitted, self.asked
        lines = announcements(data, group=asked.group, batch=asked.batch)
        if data.design.reads and (normalisation := self.procedure.normalisation(data)):
            stops = f"{option('per_sample', 'none')} stops that"
            remedy = normalisation.description
            if depth_remedy(data).levels is not None:
                remedy += ", and as the classes differ in depth they are compared at like depths"
            lines.insert(0, f"These are counts, so {remedy}; {stops}.")
        return tuple(lines)

    def select(self, runner: Runner = SERIAL) -> Selection:
        """The panel of all the samples."""
        procedure = self.procedure
        selection = procedure.select(self.data, runner)
        procedure.ranker.refuse_unmet_cutoff(self.data, procedure.binning, selection.markers)
        return replace(selection, panel=with_references(selection.panel, self.data))

    def binned(self, features: Ints | None = None, with_cuts: bool = False) -> Table:
        """Some features, or all, as bin numbers."""
        return binned_table(self.table, self.data, self.procedure.binning, features, with_cuts)
