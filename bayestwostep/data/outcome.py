"""What is to be predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from bayestwostep.arrays import Bools, Index, Ints


@dataclass(frozen=True)
class Classes:
    column: str
    names: Sequence[str]
    labels: Ints  # (samples,) an index into names

    @property
    def count(self) -> int:
        return len(self.names)

    @property
    def sizes(self) -> Ints:
        return np.bincount(self.labels, minlength=self.count)

    @property
    def indicators(self) -> Bools:
        """Whether each sample is in each class: (classes, samples)."""
        return np.equal.outer(np.arange(self.count), self.labels)

    def subset(self, chosen: Index) -> "Classes":
        return replace(self, labels=self.labels[chosen])
