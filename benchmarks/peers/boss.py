"""causal-learn's BOSS on a table of measurements: boss.py TABLE.tsv."""

import sys

import pandas as pd
from causallearn.search.PermutationBased.BOSS import boss

if __name__ == "__main__":
    table = pd.read_csv(sys.argv[1], sep="\t")
    print(boss(table.to_numpy(), verbose=False))
