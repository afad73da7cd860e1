"""Each kind of outcome, with its responses, its calibration and its predictions."""
