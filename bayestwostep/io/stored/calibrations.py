"""The `calibration` of a saved panel: what its inner folds made of its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from bayestwostep.counting.scales import Scale
from bayestwostep.data.outcomes.class_calibration import ClassCalibration
from bayestwostep.data.outcomes.continuous import ValueScale
from bayestwostep.data.outcomes.predictions import Calibration
from bayestwostep.data.outcomes.survival import RISK_GROUPS, RiskScale
from bayestwostep.data.outcomes.thresholds import OperatingPoint, Rate, Threshold
from bayestwostep.io.stored.documents import checked_array, expect
from bayestwostep.options.steps import SelectOptions


def calibration_to_json(calibration: Calibration) -> dict[str, Any]:
    saved: dict[str, Any] = {"sharpness": 1.0}
    match calibration:
        case ClassCalibration(slope=slope, threshold=threshold):
            saved["sharpness"] = slope
            if threshold:
                saved |= {"threshold": threshold.margin, "threshold_samples": threshold.units}
        case ValueScale(scale, reach):
            saved |= {"values": list(scale.values), "scores": list(scale.scores), "reach": reach}
        case RiskScale():
            saved |= {name: list(part) for name, part in asdict(calibration).items()}
    return saved


def calibration_from_json(
    saved: Mapping[str, Any], options: SelectOptions, classes: Sequence[str]
) -> Calibration:
    scale = _scale(saved)
    expect(len(set(classes)) == len(classes) > 1 if scale is None else not classes, "classes")
    slope = float(checked_array(saved["sharpness"], (), "sharpness", least=1e-9))
    threshold = _threshold(saved, options, classes)
    return scale or ClassCalibration(classes, slope, threshold)


def _threshold(
    saved: Mapping[str, Any], options: SelectOptions, classes: Sequence[str]
) -> Threshold | None:
    if not (wanted := options.specificity or options.sensitivity):
        return None
    expect(len(classes) == 2 and options.positive in classes, "positive")
    rate: Rate = "specificity" if options.specificity else "sensitivity"
    point = OperatingPoint(rate, wanted, classes.index(options.positive))
    margin = float(checked_array(saved["threshold"], (), "threshold"))
    return Threshold(margin, point, int(saved["threshold_samples"]))


def _scale(saved: Mapping[str, Any]) -> ValueScale | RiskScale | None:
    def rising(part: str, count: int) -> tuple[float, ...]:
        values = checked_array(saved[part], (count,), part).tolist()
        expect(count and values == sorted(values), part)
        return tuple(values)

    if "values" in saved:
        knots, reach = len(saved["values"]), checked_array(saved["reach"], (), "reach", least=0)
        return ValueScale(Scale(rising("values", knots), rising("scores", knots)), float(reach))
    if "times" in saved:
        steps, cuts = len(saved["times"]), len(RISK_GROUPS) - 1
        return RiskScale(
            rising("times", steps), rising("hazards", steps), rising("group_cuts", cuts)
        )
    return None
