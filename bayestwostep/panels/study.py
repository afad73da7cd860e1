"""A table made ready for a procedure: its labelled samples, their groups, and the dataset."""

from dataclasses import dataclass, replace

from bayestwostep.arrays import Ints
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.label_copies import without_label_copies
from bayestwostep.data.labels import check_classes, labelled
from bayestwostep.data.table import Table
from bayestwostep.options.steps import SelectOptions
from bayestwostep.options.tables import ReadOptions
from bayestwostep.panels.binned_tables import binned_table
from bayestwostep.panels.procedure import Procedure, Selection
from bayestwostep.tasks.runner import SERIAL, Runner


@dataclass(frozen=True)
class Study:
    table: Table  # without the samples and columns that were left out
    data: Dataset  # normalised
    procedure: Procedure

    @staticmethod
    def of(
        table: Table, read: ReadOptions, options: SelectOptions, needs_labels: bool = True
    ) -> "Study":
        procedure = Procedure.from_options(options)
        needs_labels = needs_labels or procedure.binning.uses_labels
        if needs_labels or read.label or read.picks_classes or any(table.labels):
            table = labelled(table, read)
            if needs_labels or not len(table.samples):
                check_classes(table)
            table = without_label_copies(
                table, {*read.categorical, *read.numeric, *options.features}
            )
        else:
            table = replace(table, label=None)
        return Study(table, procedure.normalised(Dataset.of(table, options.group)), procedure)

    def select(self, runner: Runner = SERIAL) -> Selection:
        """The panel of all the samples."""
        procedure = self.procedure
        selection = procedure.select(self.data, runner)
        procedure.ranker.refuse_unmet_cutoff(self.data, procedure.binning, selection.markers)
        return selection

    def binned(self, features: Ints | None = None, with_cuts: bool = False) -> Table:
        """Some features, or all, as bin numbers."""
        return binned_table(self.table, self.data, self.procedure.binning, features, with_cuts)
