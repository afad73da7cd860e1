"""Balanced accuracy on real sets of several omics, beside the peers.

    python benchmarks/blocks.py DATA [evaluate's options]

DATA/blocks/NAME holds a BLOCK.parquet for each block, and complete.tsv (class, split1 to split3)
for the samples that have them all. Each set is given as blocks, and joined by hand as one table.
The cost of noise is the accuracy that 10 markers lose to a further block of 3,000 random features.
"""

import argparse
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
from running import PEER_RESULTS, estimates

SIZES = (10, 20)
NOISE_FEATURES = 3000
SOURCES = pd.read_csv(Path(__file__).parent / "SOURCES.tsv", sep="\t", index_col="file")


def joined_by_hand(files, samples):
    """Counts become shares of their own block, as they did for the peers."""
    parts = []
    for file in files:
        values = pd.read_parquet(file).set_index("feature")[samples]
        if "counts" in SOURCES.loc[f"blocks/{file.parent.name}/{file.name}", "values"]:
            values = values / values.sum()
        parts.append(values.add_prefix(f"{file.stem}:", axis=0))
    return pd.concat(parts)


def noise_for(samples):
    values = np.random.default_rng(0).normal(size=(NOISE_FEATURES, len(samples)))
    return pd.DataFrame(values, [f"noise{row}" for row in range(NOISE_FEATURES)], samples)


def saved(values, path):
    values.rename_axis(index="feature", columns=None).reset_index().to_parquet(path)
    return path


def measured(folder, options):
    sheet, files = folder / "complete.tsv", sorted(folder.glob("*.parquet"))
    samples = pd.read_csv(sheet, sep="\t", dtype=str)["sample"].tolist()
    blocks = [f"--block={file.stem}={file}" for file in files]

    def accuracy(inputs, size):
        return estimates(*inputs, "--samples", sheet, "--size", size, *options)["balanced_accuracy"]

    with tempfile.TemporaryDirectory() as scratch:
        joined = saved(joined_by_hand(files, samples), Path(scratch, "joined.parquet"))
        noise = saved(noise_for(samples), Path(scratch, "noise.parquet"))
        found = {f"blocks {size}": accuracy(blocks, size) for size in SIZES}
        found |= {f"joined {size}": accuracy([joined], size) for size in SIZES}
        with_noise = accuracy([*blocks, f"--block=noise={noise}"], SIZES[0])
    return found | {"cost of noise": found[f"blocks {SIZES[0]}"] - with_noise}


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("data", type=Path)
    given, options = parser.parse_known_args()
    options += [f"--fold-by=split{i}" for i in (1, 2, 3)]
    peers = pd.read_csv(PEER_RESULTS / "blocks.tsv", sep="\t")
    peers = peers.pivot_table("balanced_accuracy", "data", ["size", "peer"]).sort_index()

    folders = [given.data / "blocks" / name for name in peers.index]
    with ThreadPoolExecutor(2) as pool:
        rows = pool.map(lambda folder: measured(folder, options), folders)
        table = pd.DataFrame(rows, list(peers.index))
    print(table.to_string(float_format="{:.3f}".format))
    print(f"\n{len(table)} sets")
    print(table.mean().to_frame().T.to_string(float_format="{:.4f}".format))
    print(peers.mean().unstack(0).to_string(float_format="{:.4f}".format))


if __name__ == "__main__":
    main()
