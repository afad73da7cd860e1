"""What is known of a table's features, apart from their values."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import field, replace
from enum import IntEnum
from functools import cached_property
from itertools import repeat
from typing import Any, Literal, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from bayestwostep.arrays import Bools, Codes, Floats, Index, Ints
from bayestwostep.records import record, value_record

FeatureType = Literal["numeric", "genotype", "category"]

GENOTYPES = ("0", "1", "2")
MOST_FEATURES = 20_000_000  # above a genome's common variants
_MOST_SORTED_ONCE = 30_000  # names; among more, it is quicker to sort just those asked for
SKETCH_FEATURES = 2000  # give a correlation between two samples to within 0.02


class Kind(IntEnum):
    """What a feature holds, which decides how it is prepared."""

    AMOUNTS = 0
    COUNTS = 1  # of sequencing reads
    GENOTYPES = 2  # 0, 1 or 2
    CATEGORIES = 3
    COVARIATES = 4  # from columns that describe the samples; they come last
    QUANTILES = 5  # amounts that were rescaled within their cohort


class Alleles(NamedTuple):
    """Of a site. An allele that the file does not name is ""."""

    counted: str
    other: str


@value_record
class Feature:
    """One feature, as a model remembers it in order to find it in another table."""

    name: str
    kind: FeatureType
    levels: tuple[str, ...] = ()  # the value that each code stands for, unless it is numeric
    alleles: Alleles | None = None
    copies: int = 1  # features of this name in the training file
    is_covariate: bool = False
    block: str = ""
    bins: tuple[tuple[str, float], ...] = ()  # labels that may replace numbers, and a value in each


class Names(list[str]):
    """Distinct names, with the indexes that every fold and every transform then shares."""

    @cached_property
    def positions(self) -> dict[str, int]:
        return dict(zip(self, range(len(self))))

    @cached_property
    def hashes(self) -> NDArray[np.uint32]:
        return np.fromiter(map(crc32, map(str.encode, self)), np.uint32, len(self))

    @cached_property
    def places_if_sorted(self) -> Ints:
        return np.argsort(sorted(range(len(self)), key=self.__getitem__))


@record
class Features:
    """Each has a kind, and belongs to a block: the assay, such as RNA, that measured it."""

    names: Names  # the second TP53 is TP53#2
    kinds: Codes  # (features,) each one's Kind
    block_numbers: Codes  # (features,) an index into block_names
    block_names: tuple[str, ...] = ("",)  # a lone table has one block, with no name
    levels: Mapping[int, tuple[str, ...]] = field(default_factory=dict)  # of the categorical ones
    levels_declared: bool = False  # by the file, so that a level counts even if it never occurs
    need_doubles: bool = False  # single precision would merge the values of some
    alleles: Mapping[str, Alleles] = field(default_factory=dict)
    copies: Mapping[str, int] = field(default_factory=dict)  # of each name that repeats
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict)  # such as gene symbols
    cuts: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # of any bin numbers

    @staticmethod
    def of(names: Iterable[str], kind: Kind = Kind.AMOUNTS, **known: Any) -> "Features":
        """`kind` is that of the features that have no `levels`."""
        names = Names(names)
        kinds = np.full(len(names), kind, np.uint8)
        kinds[list(known.get("levels", ()))] = Kind.CATEGORIES
        return Features(names, kinds, np.zeros(len(names), np.uint8), **known)

    def __len__(self) -> int:
        return len(self.names)

    def of_kind(self, *kinds: Kind) -> Ints:
        """The positions of the features of these kinds."""
        # Against an enum, numpy would first widen every byte.
        return np.flatnonzero(np.logical_or.reduce([self.kinds == int(kind) for kind in kinds]))

    def has(self, kind: Kind) -> bool:
        return bool((self.kinds == int(kind)).any())

    def with_kind(self, chosen: Index, kind: Kind | Codes) -> "Features":
        kinds = self.kinds.copy()
        kinds[chosen] = kind
        return replace(self, kinds=kinds)

    @cached_property
    def blocks(self) -> dict[str, Ints]:
        """The measured features of each block that has any."""
        numbers = self.block_numbers[: self.measured_count]
        members = (np.flatnonzero(numbers == number) for number in range(len(self.block_names)))
        return {name: own for name, own in zip(self.block_names, members) if len(own)}

    def members_of(self, block: str) -> Ints:
        """A model's unnamed block stands for the whole of any table."""
        return self.blocks.get(block, np.arange(0 if block else self.measured_count))

    def bare_names(self, chosen: Ints) -> list[str]:
        """Without their block's name, as they were in their own file."""
        if not any(self.block_names):
            return self.names_of(chosen)
        prefixes = [
            f"{self.block_names[number]}:" for number in self.block_numbers[chosen].tolist()
        ]
        return list(map(str.removeprefix, self.names_of(chosen), prefixes))

    @cached_property
    def covariates(self) -> Ints:
        return self.of_kind(Kind.COVARIATES)

    @property
    def measured_count(self) -> int:
        """How many are not covariates."""
        return len(self) - len(self.covariates)

    @property
    def ordered(self) -> Ints:
        """The measured features that are not categories."""
        return np.flatnonzero(~self.nominal[: self.measured_count])

    @property
    def positions(self) -> dict[str, int]:
        return self.names.positions

    @cached_property
    def nominal(self) -> Bools:
        """Categories with no order, unlike genotypes: (features,)."""
        nominal = np.zeros(len(self), bool)
        nominal[list(self.levels)] = True
        return nominal

    @cached_property
    def level_counts(self) -> Ints:
        """How many categories or genotypes each has; 0 for a numeric feature: (features,)."""
        counts = np.where(self.kinds == Kind.GENOTYPES, len(GENOTYPES), 0)
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts

    @cached_property
    def sketch(self) -> Ints:
        return self.drawn_by_name(np.arange(self.measured_count))

    def drawn_by_name(self, among: Ints, count: int = SKETCH_FEATURES) -> Ints:
        """Enough features to describe these, whatever their order."""
        hashes = self.names.hashes
        if len(among) > count:
            among = among[hashes[among] <= np.partition(hashes[among], count - 1)[count - 1]]
        among = self.sorted_by_name(among)
        return among[np.argsort(hashes[among], kind="stable")]

    def sorted_by_name(self, chosen: Ints) -> Ints:
        """Ties are broken by name throughout, so that the order in the file changes no result."""
        if len(self) <= _MOST_SORTED_ONCE:
            return chosen[np.argsort(self.names.places_if_sorted[chosen])]
        return np.array(sorted(chosen.tolist(), key=self.names.__getitem__), int)

    def rows_of(self, names: Sequence[str]) -> Ints:
        """-1 for a name that is absent."""
        return np.fromiter(map(self.positions.get, names, repeat(-1)), int, len(names))

    def names_of(self, chosen: Ints) -> list[str]:
        return [self.names[position] for position in chosen.tolist()]

    def best_first(self, among: Ints, count: int, score: Floats, tiebreak: Floats) -> Ints:
        if count < len(among):
            least_kept = np.partition(score[among], -count)[-count]
            among = among[score[among] >= least_kept]
        among = among[np.argsort(-score[among])]
        if (score[among[1:]] < score[among[:-1]]).all():
            return among[:count]
        among = self.sorted_by_name(among)
        return among[np.lexsort((-tiebreak[among], -score[among]))][:count]

    def copies_of(self, name: str) -> int:
        """How many features share this one's name in the file."""
        if not self.copies:
            return 1
        return self.copies.get(name) or self.copies.get(re.sub(r"#\d+$", "", name), 1)

    def alleles_of(self, name: str) -> Alleles | None:
        alleles = self.alleles.get(name)
        return alleles if alleles and any(alleles) else None

    def describe(self, position: int) -> Feature:
        name, kind = self.names[position], int(self.kinds[position])
        is_covariate = kind == Kind.COVARIATES
        block = "" if is_covariate else self.block_names[self.block_numbers[position]]
        rest = self.alleles_of(name), self.copies_of(name), is_covariate, block
        if position in self.levels:
            return Feature(name, "category", self.levels[position], *rest)
        if kind == Kind.GENOTYPES:
            return Feature(name, "genotype", GENOTYPES, *rest)
        return Feature(name, "numeric", (), *rest)

    def subset(self, chosen: Sequence[int]) -> "Features":
        return replace(
            self,
            names=Names(self.names[position] for position in chosen),
            kinds=self.kinds[list(chosen)],
            block_numbers=self.block_numbers[list(chosen)],
            levels={new: self.levels[old] for new, old in enumerate(chosen) if old in self.levels},
            annotations={
                column: [cells[position] for position in chosen]
                for column, cells in self.annotations.items()
            },
        )

    def followed_by(self, added: "Features") -> "Features":
        def cells(features: Features, column: str) -> Sequence[str]:
            return features.annotations.get(column, [""] * len(features))

        block_names = tuple(dict.fromkeys((*self.block_names, *added.block_names)))
        renumbered = np.array(list(map(block_names.index, added.block_names)), np.uint8)
        return Features(
            Names([*self.names, *added.names]),
            np.concatenate([self.kinds, added.kinds]),
            np.concatenate([self.block_numbers, renumbered[added.block_numbers]]),
            block_names,
            {**self.levels, **{len(self) + at: states for at, states in added.levels.items()}},
            self.levels_declared,
            self.need_doubles or added.need_doubles,
            {**self.alleles, **added.alleles},
            {**self.copies, **added.copies},
            {
                column: [*cells(self, column), *cells(added, column)]
                for column in {**self.annotations, **added.annotations}
            },
            self.cuts,
        )
