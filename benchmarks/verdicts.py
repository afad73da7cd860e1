"""The verdict on studies whose truth is known, and its power in a small real one.

    python benchmarks/verdicts.py FIRST_SEED COUNT [DATA]

Studies come from draw-study, beside this file. With DATA, as many draws of 40 samples are taken
from DATA/omics/metabolomics_plasma_sex.
"""

import io
import json
import runpy
import sys
import tempfile
import warnings
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from pathlib import Path
from unittest.mock import patch

import pandas as pd

from bayestwostep import api
from bayestwostep.errors import UserError

TRUTHS = ("noise", "artefact", "biology", "consequence")


def summarised(table, **options):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        try:
            api.evaluate(table, summary=(path := Path(folder, "summary.json")), **options)
        except UserError:
            return {"verdict": "refused"}
        summary = json.loads(path.read_text())
    metrics = summary["metrics"]
    auc = metrics.get("auc", {})
    return {
        "verdict": summary["verdict"],
        "qualified_by": summary["qualified_by"],
        "estimate": metrics[summary["main_metric"]]["estimate"],
        "auc_width": auc.get("high", 0) - auc.get("low", 0),
        "auc_above_chance": auc.get("low", 0) > 0.5,
    }


def of_drawn_study(truth, seed):
    with tempfile.TemporaryDirectory() as folder:
        script, printed = str(Path(__file__).with_name("draw-study")), io.StringIO()
        with patch("sys.argv", [script, truth, str(seed), f"{folder}/s"]), redirect_stdout(printed):
            runpy.run_path(script)
        drawn = json.loads(printed.getvalue())
        table, *words = drawn.pop("arguments").split()
        options = {flag.removeprefix("--"): value for flag, value in zip(words[::2], words[1::2])}
        return {"truth": truth, "seed": seed} | drawn | summarised(table, **options)


def of_forty_samples(stem, seed):
    sheet = pd.read_csv(f"{stem}.samples.tsv", sep="\t", dtype=str)[["sample", "class"]]
    drawn = sheet.groupby("class").sample(20, random_state=seed).set_index("sample")
    return summarised(f"{stem}.parquet", samples=drawn)


def main(first, count, data=None):
    seeds = range(int(first), int(first) + int(count))
    with ProcessPoolExecutor(2) as pool:
        tasks = [(truth, seed) for truth in TRUTHS for seed in seeds]
        found = pd.DataFrame(pool.map(of_drawn_study, *zip(*tasks)))
        print(pd.crosstab(found["truth"], found["verdict"], normalize="index").round(3))
        by_truth = {truth: own.set_index("seed") for truth, own in found.groupby("truth")}
        twins, own = by_truth["biology"], by_truth["consequence"]
        harmed = ~((own["estimate"] - twins["estimate"]).abs() < 0.02)
        harmed |= own["verdict"].isin(["refused", "unsupported"])
        by_columns = harmed & twins["verdict"].ne("unsupported")
        print(f"consequence harmed: {harmed.mean():.3f}; unlike its twin: {by_columns.mean():.3f}")
        wrong = found["verdict"].eq("supported") != found["truth"].eq("biology")
        print(found[wrong & found["truth"].ne("consequence")].iloc[:, :-2].to_string())
        if data:
            stem = Path(data, "omics", "metabolomics_plasma_sex")
            small = pd.DataFrame(pool.map(of_forty_samples, [stem] * len(seeds), seeds))
            print(
                f"40 samples: width {small['auc_width'].mean():.3f}; interval above chance "
                f"{small['auc_above_chance'].mean():.2f}; not unsupported "
                f"{small['verdict'].ne('unsupported').mean():.2f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
