"""scikit-rebate's MultiSURF on a TSV with samples in rows. Prints its two best features."""

import sys

import pandas as pd
from skrebate import MultiSURF

table = pd.read_csv(sys.argv[1], sep="\t", index_col=0)
labels = table.pop("class")
fitted = MultiSURF(n_jobs=1).fit(table.to_numpy(float), labels.to_numpy())
print(*table.columns[fitted.top_features_[:2]])
