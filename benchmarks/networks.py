"""BIC and SHD of learn-structure beside the best peer on each table.

    python benchmarks/networks.py DATA [OPTION...]

DATA holds the folders networks/ and categorical/, each with NAME.tsv.gz tables and a peers.tsv;
networks/ also has the true NAME.arcs.tsv. Options are passed on to learn-structure.
"""

import csv
import resource
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from bayestwostep.counting.families import distinct_rows
from bayestwostep.io.cells import Roles
from bayestwostep.io.reading import read_sheet, read_table
from bayestwostep.networks.constraints import number_arcs
from bayestwostep.networks.equivalence import compare_graphs
from bayestwostep.networks.mdl_score import MdlScore
from bayestwostep.networks.observing import observe_table
from bayestwostep.networks.score import description_length


def peer_results(folder: Path) -> dict[str, list[dict[str, str]]]:
    by_table = defaultdict(list)
    with (folder / "peers.tsv").open() as file:
        for row in csv.DictReader(file, delimiter="\t"):
            if row["peer"] != "truth":
                by_table[row["data"]].append(row)
    return by_table


def read_graph(path: Path, names: list[str]) -> list[int]:
    sheet = read_sheet(str(path))
    return number_arcs(list(zip(sheet.column("from"), sheet.column("to"))), names, str(path))


def child_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measure(table: Path, truth: Path, options: list[str]) -> tuple[float, int | None, float]:
    """The learned network's BIC, its SHD if the truth is known, and the command's CPU time."""
    observations = observe_table(read_table(str(table), roles=Roles(has_outcome=False)))
    names, levels = observations.names, observations.levels
    with tempfile.TemporaryDirectory() as folder:
        arcs, before = Path(folder, "arcs.tsv"), child_seconds()
        subprocess.run(
            ["bayestwostep", "learn-structure", table, "--quiet", "-o", arcs, *options], check=True
        )
        seconds, graph = child_seconds() - before, read_graph(arcs, names)
    codes, weights = distinct_rows(observations.codes, levels)
    bic = -description_length(MdlScore(codes, levels, weights), graph)
    shd = compare_graphs(graph, read_graph(truth, names)).shd if truth.exists() else None
    return bic, shd, seconds


def main(data: Path, options: list[str]) -> None:
    print("data", "bic", "best_peer_bic", "lead", "shd", "best_peer_shd", "cpu_s", sep="\t")
    for folder in (data / "networks", data / "categorical"):
        for name, peers in peer_results(folder).items():
            truth = folder / f"{name}.arcs.tsv"
            bic, shd, seconds = measure(folder / f"{name}.tsv.gz", truth, options)
            best = max(float(peer["bic"]) for peer in peers)
            scores = (f"{value:z.2f}" for value in (bic, best, round(bic, 2) - best))
            distances = ("", "") if shd is None else (shd, min(int(peer["shd"]) for peer in peers))
            print(name, *scores, *distances, f"{seconds:.2f}", sep="\t", flush=True)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
