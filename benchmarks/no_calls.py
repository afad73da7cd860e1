"""How often `predict` withholds a call on real omics sets: from sound samples, and in wrong units.

    python benchmarks/no_calls.py DATA [--models FOLDER]

DATA/omics holds NAME.parquet and NAME.samples.tsv. A panel is fitted to four folds of split1 and
predicts the fifth, for all five. Each fold is predicted as a cohort, and each sample alone. With
--models, fitted panels are kept in that folder and used again.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from bayestwostep import api
from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import Samples
from bayestwostep.errors import DataError
from bayestwostep.io.stored.panels import panel_from_document
from bayestwostep.panels.cohort import read_cohort

LARGEST_LOG = 25  # no assay has values of 2 ** 25, so a table that passes this is not logarithms
LENGTH_SPREAD = 0.7  # of the natural logarithm of a gene's length: about twofold
SHALLOW = 0.1  # the share of reads that are kept


def fitted(path, sheet, kept):
    if kept and kept.exists():
        return panel_from_document(json.loads(kept.read_text()))
    document = api.select_panel(path, samples=sheet[["class"]], threads=1)
    if kept:
        kept.write_text(json.dumps(document))
    return panel_from_document(document)


def forms(table, panel):
    """The table as it is, and in each other unit that makes sense for it. Features are rows."""
    yield "sound", table
    if all(marker.kind != "numeric" for marker in panel.inputs.markers):
        return
    rng = np.random.default_rng(0)
    if panel.inputs.preparation.changes_values:
        counts = table.fillna(0).round().astype(int)
        yield "sound, shallow", table * 0 + rng.binomial(counts, SHALLOW)
        rates = table.div(rng.lognormal(0, LENGTH_SPREAD, len(table)), axis=0)
        yield "TPM", 1e6 * rates / rates.sum()
        yield "rounded TPM", (1e6 * rates / rates.sum()).round()
    if table.max(axis=None) > LARGEST_LOG:
        yield "log of raw", np.log2(table.clip(lower=0) + 1)
    elif table.max(axis=None) > 1:  # shares are no logarithms either
        yield "exp of logs", 2**table
    centred = table.sub(table.mean(axis=1), axis=0)
    yield "z-scores", centred.div(table.std(axis=1).replace(0, 1), axis=0)


def qualities(panel, data):
    try:
        return read_cohort(panel, data).qualities
    except DataError:  # as for negative counts
        return ["refused"] * len(data)


def measured(path, models):
    table = pd.read_parquet(path)
    if not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        table = table.set_index(table.columns[0])
    table = table.astype(float)
    sheet = pd.read_csv(path.with_suffix(".samples.tsv"), sep="\t", dtype=str)
    sheet = sheet.set_index("sample")
    for fold, held_out in sheet.groupby("split1"):
        kept = models and models / f"{path.stem}.{fold}.json"
        panel = fitted(path, sheet.drop(held_out.index), kept)
        read = {*(feature.name for feature in panel.inputs.needed), *panel.references}
        for form, values in forms(table, panel):
            values = values.loc[values.index.isin(read), held_out.index]
            matrix, features = Matrix.of(values.to_numpy()), Features.of(values.index)
            data = Dataset.of(path.stem, matrix, features, Samples(list(values.columns)))
            for sample, in_cohort in enumerate(qualities(panel, data)):
                (alone,) = qualities(panel, data.with_samples(np.array([sample])))
                yield path.stem, form, in_cohort, alone


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--models", type=Path)
    given = parser.parse_args()
    warnings.simplefilter("ignore")
    if given.models:
        given.models.mkdir(parents=True, exist_ok=True)
    paths = sorted((given.data / "omics").glob("*.parquet"))
    rows = [row for path in paths for row in measured(path, given.models)]
    found = pd.DataFrame(rows, columns=["data", "form", "cohort", "alone"])
    ways = ["cohort", "alone"]
    withheld = found.assign(**{way: found[way] != "ok" for way in ways})
    print("Share with no call, by set\n")
    print(withheld.pivot_table(ways, "data", "form").to_string(float_format="{:.2f}".format))
    print("\nSound samples with no call\n")
    print(found[(found["form"] == "sound") & withheld[ways].any(axis=1)].value_counts().to_string())
    print("\nSamples with no call\n")
    by_form = withheld.groupby("form")
    totals = by_form.agg(sets=("data", "nunique"), samples=("data", "size"))
    shares = by_form[ways].mean().add_suffix(" share")
    print(totals.join(by_form[ways].sum()).join(shares).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
