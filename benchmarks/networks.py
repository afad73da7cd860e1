"""Learned networks beside the truth, and beside the best peer on each table.

    python benchmarks/networks.py [DATA]

Without DATA, only noise is tried. See docs/benchmarks.md for the folders of DATA.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from running import PEER_RESULTS

from bayestwostep import api
from bayestwostep.networks.constraints import number_arcs
from bayestwostep.networks.equivalence import compare_graphs

NOISE_SHAPES = ((60, 40), (99, 200), (1000, 100), (200, 1000))
LARGE_NETWORKS = ("link", "pigs")


def read(path, **options):
    return pd.read_csv(path, sep="\t", keep_default_na=False, **options)


def pairs(arcs):
    return list(zip(arcs["from"], arcs["to"]))


def distance(table, truth, by_skeleton=False):
    found, true = pairs(api.learn_structure(table)), pairs(read(truth, dtype=str))
    if by_skeleton:
        return len(set(map(frozenset, found)) ^ set(map(frozenset, true)))
    names = list(table.columns)
    return compare_graphs(*(number_arcs(arcs, names, "") for arcs in (found, true))).shd


def noise():
    print("noise", "measured", "categorical", sep="\t")
    for shape in NOISE_SHAPES:
        counts = []
        for rng in map(np.random.default_rng, range(3)):
            tables = (
                rng.lognormal(size=shape),
                rng.choice(list("abc")[: 2 + len(counts) % 2], shape),
            )
            counts.append(
                [len(api.learn_structure(pd.DataFrame(t).add_prefix("g"))) for t in tables]
            )
        print(shape, *np.mean(counts, axis=0).round(1), sep="\t", flush=True)


def measurements(folder):
    peers = read(PEER_RESULTS / f"{folder.name}.tsv").pivot(
        index="data", columns="peer", values="shd"
    )
    peers = peers[peers.index.str.contains(r"_\d+$")].astype(float)
    peers["ours"] = [
        distance(read(folder / f"{name}.tsv.gz"), folder / f"{name}.arcs.tsv", "dream" in name)
        for name in peers.index
    ]
    print(peers.groupby(peers.index.str.split("_").str[0]).sum().T)


def interventions(data):
    arcs = api.learn_structure(
        data / "measurements/sachs_interventions.tsv.gz", interventions="set"
    )
    right = set(pairs(arcs)) & set(pairs(read(data / "networks/sachs.arcs.tsv")))
    print(f"Sachs: {len(right)} true arcs the right way round, and {len(arcs) - len(right)} others")


def categories(folder):
    peers = (
        read(PEER_RESULTS / f"{folder.name}.tsv")
        .query("peer != 'truth'")
        .groupby("data")["shd"]
        .min()
    )
    print("data", "shd_300_rows", "shd", "least_peer_shd", sep="\t")
    for name, least in peers.drop(list(LARGE_NETWORKS)).items():
        table, truth = read(folder / f"{name}.tsv.gz", dtype=str), folder / f"{name}.arcs.tsv"
        print(
            name, distance(table[:300], truth), distance(table, truth), least, sep="\t", flush=True
        )


def bic(folder):
    peers = (
        read(PEER_RESULTS / f"{folder.name}.tsv")
        .query("peer != 'truth'")
        .groupby("data")["bic"]
        .max()
    )
    print("data", "bic", "lead_over_best_peer", sep="\t")
    for name, best in peers.items():
        with tempfile.TemporaryDirectory() as scratch:
            figures = Path(scratch, "figures.tsv")
            table = folder / f"{name}.tsv.gz"
            arcs = api.learn_structure(table, penalty="bic")
            api.learn_structure(table, penalty="bic", structure=arcs, comparison=figures)
            ours = -read(figures, index_col="metric")["value"]["mdl"]
        print(name, f"{ours:.2f}", f"{ours - best:z.1f}", sep="\t", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    noise()
    for data in map(Path, sys.argv[1:]):
        measurements(data / "measurements")
        interventions(data)
        categories(data / "networks")
        bic(data / "networks")
        bic(data / "categorical")
