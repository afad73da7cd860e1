"""The `calibration` of a saved panel: what its inner folds made of its scores."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

from bayestwostep.counting.scales import Scale
from bayestwostep.io.stored.documents import checked_array, expect
from bayestwostep.options.steps import SelectOptions
from bayestwostep.panels.forecasts import RISK_GROUPS, RiskScale, ValueScale
from bayestwostep.panels.panel import Panel
from bayestwostep.panels.thresholds import OperatingPoint, Rate, Threshold


def calibration_to_json(panel: Panel) -> dict[str, Any]:
    saved: dict[str, Any] = {"sharpness": panel.slope}
    if threshold := panel.threshold:
        saved |= {"threshold": threshold.margin, "threshold_samples": threshold.units}
    if isinstance(scale := panel.scale, ValueScale):
        saved |= {
            "values": list(scale.scale.values),
            "scores": list(scale.scale.scores),
            "reach": scale.reach,
        }
    elif scale is not None:
        saved |= {name: list(part) for name, part in asdict(scale).items()}
    return saved


def threshold_from_json(
    saved: Mapping[str, Any], options: SelectOptions, classes: Sequence[str]
) -> Threshold | None:
    if not (wanted := options.specificity or options.sensitivity):
        return None
    expect(len(classes) == 2 and options.positive in classes, "positive")
    rate: Rate = "specificity" if options.specificity else "sensitivity"
    point = OperatingPoint(rate, wanted, classes.index(options.positive))
    margin = float(checked_array(saved["threshold"], (), "threshold"))
    return Threshold(margin, point, int(saved["threshold_samples"]))


def scale_from_json(saved: Mapping[str, Any]) -> ValueScale | RiskScale | None:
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
