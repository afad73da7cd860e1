"""The SHD and the CPU time of the default search, on graphs from draw-network.

    python benchmarks/drawn_networks.py KIND FIRST_SEED LAST_SEED [NODES DEGREE ROWS]

For example, `mixed 101 140 30 3 1000`. To measure another version, put it first in PYTHONPATH.
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from networks import pairs, read

from bayestwostep import api
from bayestwostep.networks.constraints import number_arcs
from bayestwostep.networks.equivalence import compare_graphs

GENERATOR = Path(__file__).with_name("draw-network")


def measure(kind, seed, shape):
    with tempfile.TemporaryDirectory() as scratch:
        name = f"{scratch}/drawn"
        subprocess.run([sys.executable, GENERATOR, kind, str(seed), name, *shape], check=True)
        table, truth = read(f"{name}.tsv"), read(f"{name}.arcs.tsv")
    began = time.process_time()
    arcs = api.learn_structure(table)
    seconds = time.process_time() - began
    found = compare_graphs(*(number_arcs(pairs(a), list(table.columns), "") for a in (arcs, truth)))
    return found.shd, found.extra, found.missing, seconds


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    kind, first, last, *shape = sys.argv[1:]
    print("seed", "shd", "extra", "missing", "cpu_seconds", sep="\t")
    results = []
    for seed in range(int(first), int(last) + 1):
        results.append(measure(kind, seed, shape))
        print(seed, *results[-1][:-1], f"{results[-1][-1]:.2f}", sep="\t", flush=True)
    print("mean", *np.mean(results, axis=0).round(2), sep="\t")
