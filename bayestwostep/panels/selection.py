"""A panel, with how it was chosen."""

from dataclasses import dataclass

from bayestwostep.arrays import Ints
from bayestwostep.data.columns import Columns
from bayestwostep.errors import option
from bayestwostep.panels.choice import Choice
from bayestwostep.panels.panel import Panel


@dataclass(frozen=True, eq=False)
class Selection:
    panel: Panel
    choice: Choice

    @property
    def markers(self) -> Ints:
        """Their positions in the dataset."""
        return self.choice.candidates.order[: self.choice.size]

    @property
    def warnings(self) -> list[str]:
        warnings = self.panel.warnings
        if len(self.panel) < (self.panel.options.size or 0):
            warnings.append(
                f"There are only {len(self.panel)} candidates, fewer than {option('size')}."
            )
        if not len(self.panel):
            warnings.append(
                f"No marker adds to the covariates, so the model has only those. {option('size')} "
                "would force some in."
            )
        if self.choice.still_climbing:
            warnings.append(
                f"Accuracy is still climbing at {len(self.panel)} markers, the most that were "
                f"allowed. A larger {option('top')} may do better."
            )
        if self.choice.curve is None:
            warnings.append(
                "No inner fold had every class, so the panel is neither tuned nor calibrated."
            )
        return warnings

    def curve_table(self) -> Columns:
        curve = self.choice.curve
        sizes = curve.sizes.tolist() if curve else []
        figures = curve.figures if curve else dict.fromkeys(("accuracy", "balanced_accuracy"), ())
        return {
            "size": sizes,
            **{f"apparent_{name}": list(map(float, values)) for name, values in figures.items()},
            "chosen": [size == self.choice.size for size in sizes],
        }
