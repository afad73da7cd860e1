"""What is known of a table's features, apart from their values."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, NamedTuple
from zlib import crc32

import numpy as np

from bayestwostep.arrays import Bools, Ints

Kind = Literal["numeric", "genotype", "category"]

GENOTYPES = ("0", "1", "2")
MOST_FEATURES = 20_000_000  # above a genome's common variants
_MOST_SORTED_ONCE = 30_000  # names; among more, it is quicker to sort just those asked for
SKETCH_FEATURES = 2000  # give a correlation between two samples to within 0.02


class Alleles(NamedTuple):
    """Of a site. An allele that the file does not name is ""."""

    counted: str
    other: str


@dataclass(frozen=True)
class Feature:
    """One feature, as a model remembers it in order to find it in another table."""

    name: str
    kind: Kind
    levels: tuple[str, ...] = ()  # the value that each code stands for, unless it is numeric
    alleles: Alleles | None = None
    copies: int = 1  # features of this name in the training file
    is_covariate: bool = False


@dataclass(frozen=True, eq=False)
class Features:
    names: Sequence[str]  # distinct: the second TP53 is TP53#2
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # of the categorical ones
    levels_declared: bool = False  # by the file, so that a level counts even if it never occurs
    genotypes: bool = False  # every value is 0, 1, 2 or missing
    need_doubles: bool = False  # single precision would merge the values of some
    alleles: Mapping[str, Alleles] = field(default_factory=dict)
    copies: Mapping[str, int] = field(default_factory=dict)  # of each name that repeats
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)  # such as gene symbols
    covariate_count: int = 0  # the last features, which come from columns that describe samples

    def __len__(self) -> int:
        return len(self.names)

    @property
    def covariates(self) -> Ints:
        return np.arange(len(self) - self.covariate_count, len(self))

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self.names, range(len(self))))

    @cached_property
    def nominal(self) -> Bools:
        """Categories with no order, unlike genotypes: (features,)."""
        nominal = np.zeros(len(self), bool)
        nominal[list(self.levels)] = True
        return nominal

    @cached_property
    def level_counts(self) -> Ints:
        """How many categories or genotypes each has; 0 for a numeric feature: (features,)."""
        counts = np.full(len(self), len(GENOTYPES) if self.genotypes else 0)
        counts[self.covariates] = 0
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts

    @cached_property
    def ordered_names(self) -> list[str]:
        """Those of the features that are not nominal."""
        return [name for i, name in enumerate(self.names) if i not in self.levels]

    @cached_property
    def sketch(self) -> Ints:
        """Enough features to describe the table, drawn by name, so whatever their order."""
        hashes = np.fromiter(map(crc32, map(str.encode, self.names)), np.uint32, len(self))
        drawn = np.arange(len(self) - self.covariate_count)
        hashes = hashes[drawn]
        if len(drawn) > SKETCH_FEATURES:
            drawn = drawn[hashes <= np.partition(hashes, SKETCH_FEATURES - 1)[SKETCH_FEATURES - 1]]
        drawn = self.sorted_by_name(drawn)
        return drawn[np.argsort(hashes[drawn], kind="stable")]

    def names_of(self, chosen: Ints) -> list[str]:
        return [self.names[position] for position in chosen.tolist()]

    def sorted_by_name(self, chosen: Ints) -> Ints:
        """Ties are broken by name throughout, so that the order in the file changes no result."""
        if len(self) <= _MOST_SORTED_ONCE:
            return chosen[np.argsort(self._places_by_name[chosen])]
        return np.array(sorted(chosen.tolist(), key=self.names.__getitem__), int)

    @cached_property
    def _places_by_name(self) -> Ints:
        return np.argsort(sorted(range(len(self)), key=self.names.__getitem__))

    def copies_of(self, name: str) -> int:
        """How many features share this one's name in the file."""
        return self.copies.get(name) or self.copies.get(re.sub(r"#\d+$", "", name), 1)

    def alleles_of(self, name: str) -> Alleles | None:
        alleles = self.alleles.get(name)
        return alleles if alleles and any(alleles) else None

    def describe(self, position: int) -> Feature:
        name = self.names[position]
        is_covariate = position >= len(self) - self.covariate_count
        numeric = Feature(
            name, "numeric", (), self.alleles_of(name), self.copies_of(name), is_covariate
        )
        if position in self.levels:
            return replace(numeric, kind="category", levels=self.levels[position])
        if self.genotypes and not is_covariate:
            return replace(numeric, kind="genotype", levels=GENOTYPES)
        return numeric

    def subset(self, chosen: Sequence[int]) -> "Features":
        return replace(
            self,
            names=[self.names[position] for position in chosen],
            levels={new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels},
            annotations={
                column: [cells[position] for position in chosen]
                for column, cells in self.annotations.items()
            },
        )
