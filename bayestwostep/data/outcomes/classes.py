"""Classes as an outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from bayestwostep.arrays import Bools, Floats, Index, Ints
from bayestwostep.counting.association import ClassUnits, Units
from bayestwostep.counting.auc import area_under_curve, score_interval
from bayestwostep.counting.strata import class_averaging, is_mixed, unlinked_classes
from bayestwostep.data.columns import Columns
from bayestwostep.data.outcomes.class_calibration import ClassCalibration, HeldOutClasses
from bayestwostep.data.outcomes.outcome import Outcome, Responses
from bayestwostep.data.outcomes.predictions import Calibration, HeldOutScores

_MOST_CLASSES_IN_A_LINE = 6


@dataclass(frozen=True, eq=False)
class Classes(Outcome):
    kind, noun = "label", "class"
    marker_columns = "points_to auc q_value direction auc_low auc_high p_value"

    names: Sequence[str]
    labels: Ints  # (samples,) an index into names
    drawn_from: Ints | None = None  # the sizes of the classes, if these samples are only a part

    @property
    def class_names(self) -> Sequence[str]:
        return self.names

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def summary(self) -> str:
        if self.count > _MOST_CLASSES_IN_A_LINE:
            return f"{self.count} classes"
        return ", ".join(f"{name} {size:,}" for name, size in zip(self.names, self.strata_sizes))

    def table(self) -> Columns:
        return {"class": [self.names[label] for label in self.labels.tolist()]}

    def subset(self, chosen: Index) -> Self:
        return replace(self, labels=self.labels[chosen])

    @property
    def codes(self) -> Ints:
        return self.labels

    @property
    def strata(self) -> Ints:
        return self.labels

    @property
    def freedom(self) -> int:
        return self.count - 1

    @property
    def class_sizes(self) -> Ints:
        return self.strata_sizes if self.drawn_from is None else self.drawn_from

    def quotas(self, enough: int) -> Ints:
        """Small classes stay whole."""
        return np.minimum(self.strata_sizes, enough)

    def drawn(self, chosen: Ints) -> Self:
        return replace(self.subset(chosen), drawn_from=self.class_sizes)

    def with_class_names(self, names: Sequence[str]) -> Self:
        numbers = np.array(list(map(names.index, self.names)))
        return replace(self, names=names, labels=numbers[self.labels])

    def classes_apart(self, batches: Ints) -> list[str]:
        return [self.names[label] for label in unlinked_classes(self.labels, batches)]

    def varies_within(self, batches: Ints) -> bool:
        return self.count < 2 or bool(is_mixed(self.labels, batches).any())

    def units(self, cells: Floats, groups: Ints | None, batches: Ints | None) -> Units:
        return ClassUnits.of(cells, self.labels, self.count, groups, batches)

    def tested_responses(self, batches: Ints | None) -> Floats:
        return self.strata_members[1:].astype(float)

    def responses(self, trainings: Bools, batches: Ints | None) -> Responses:
        indicators = (trainings[:, None] & self.strata_members).astype(np.float32)
        averaging = indicators / indicators.sum(axis=2, keepdims=True)
        weights = averaging.mean(axis=1)
        if batches is not None:
            for own, chosen in zip(averaging, trainings):
                own[:, chosen] = class_averaging(self.labels[chosen], self.count, batches[chosen])
        return Responses(weights, indicators, averaging)

    def held_out(self, tested: Ints, units: Ints, batches: Ints | None) -> HeldOutScores:
        return HeldOutClasses(units, batches, self.labels[tested], self.class_sizes, self.names)

    def untuned_calibration(self) -> tuple[float, Calibration]:
        return 1, ClassCalibration(self.names)

    def marker_effect(
        self, readings: Mapping[str, Floats], units: Ints, batches: Ints | None, z: float
    ) -> dict[str, object]:
        """The direction and class with the greatest area against the rest; the first, of equals."""
        greatest, cells = -1.0, dict[str, object]()
        for direction, values in readings.items():
            present = ~np.isnan(values)
            for name, is_case in zip(self.names, self.strata_members[:, present]):
                area = area_under_curve(values[present], is_case).value
                if round(area, 9) > greatest:
                    greatest = round(area, 9)
                    cases, controls = (len(set(units[present][own])) for own in (is_case, ~is_case))
                    low, high = score_interval(area, cases, controls, z)
                    cells = {"direction": direction, "points_to": name}
                    cells |= {"auc": area, "auc_low": low, "auc_high": high}
        return cells


class NoOutcome(Classes):
    """Samples whose outcome is unknown, or hidden. They form one stratum."""

    @staticmethod
    def of(samples: int) -> "NoOutcome":
        return NoOutcome("", ("",), np.zeros(samples, int))

    @property
    def summary(self) -> str:
        return ""
