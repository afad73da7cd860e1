"""VCF and BCF, as counts of the alternate alleles, or their dosages."""

from collections.abc import Collection
from typing import Any

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Ints, Numbers
from bayestwostep.data.features import Alleles
from bayestwostep.data.storage import RowStore
from bayestwostep.errors import DataError, require, some
from bayestwostep.io.cells import Cells
from bayestwostep.io.formats.plink import allele_of, variant_grid
from bayestwostep.io.grid import Grid
from bayestwostep.io.source import Source

_NO_SUCH_COPY = -2  # in cyvcf2's calls, where -1 is unknown
_ANY_OTHER_ALLELE = ("<NON_REF>", "<*>")  # placeholders in a gVCF


def read_vcf(source: Source, cells: Cells) -> Grid:
    cyvcf2 = require("cyvcf2", "vcf")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    variants, alleles, several, failed = [], [], [], []
    wanted = set(cells.roles.wanted)
    with source.plain_path() as path:
        try:
            vcf = cyvcf2.VCF(path)
            store = RowStore(1 + len(vcf.samples))
            for site in vcf if vcf.samples else ():
                name = _name_of(site, wanted)
                if site.FILTER is not None:
                    failed.append(name)
                    continue
                row, counted = _values_of(site, name)
                store.append(row)
                variants.append(name)
                alleles.append(Alleles(allele_of(",".join(counted)), allele_of(site.REF)))
                several += [name] if len(counted) > 1 else []
        except (MemoryError, DataError):
            raise
        except Exception:  # cyvcf2 raises nothing more specific
            raise DataError(
                f"not valid VCF after variant {len(variants) + len(failed):,}: look for a line cut "
                "short, or a sample named twice."
            ) from None
    if failed and not variants:
        raise DataError(f"all of its {len(failed):,} sites failed FILTER.")
    grid = variant_grid(variants, list(vcf.samples), store, cells)
    grid.alleles = alleles
    if several:
        grid.notes.append(f"Multi-allelic, so all alternate alleles are counted: {some(several)}.")
    if failed:
        grid.warnings.append(f"Left out {len(failed):,} that failed FILTER: {some(failed)}.")
    return grid


def _alternates(site: Any) -> list[str]:
    return [allele for allele in site.ALT if allele not in _ANY_OTHER_ALLELE]


def _name_of(site: Any, wanted: Collection[str]) -> str:
    """Its first ID, or else its place and alleles; or any other of those that a model knows."""
    ids: list[str] = site.ID.split(";") if site.ID else []
    if len(ids) == 1 and not wanted:
        return ids[0]
    place = f"{site.CHROM}:{site.POS}:{site.REF}"
    spellings = [*ids, f"{place}:{','.join(_alternates(site))}", site.ID]
    spellings += [f"{place}:{alternate}" for alternate in (*site.ALT, ",".join(site.ALT))]
    return str(next((name for name in spellings if name in wanted), spellings[0]))


def _values_of(site: Any, name: str) -> tuple[Numbers, list[str]]:
    """One row of the store, and the alternate alleles that it counts."""
    alternates = _alternates(site)
    if "GT" in site.FORMAT:
        calls = site.genotype.array()
        if len(alternates) > 1:
            called = set(np.unique(calls[:, :-1]).tolist())
            alternates = [
                a for number, a in enumerate(site.ALT, 1) if number in called
            ] or alternates
        return _non_reference_counts(calls), alternates
    if "DS" not in site.FORMAT:
        raise DataError(f"{name!r} has neither genotypes (GT) nor dosages (DS).")
    dosages = site.format("DS").sum(axis=1)
    return np.pad(dosages, (1, 0))[None], alternates


def _non_reference_counts(calls: Ints) -> Codes:
    """`calls` has a column for each copy, and then one for the phase."""
    copies = calls.shape[1] - 1
    if copies > 2:
        raise DataError("it has calls with more than two copies, which are not supported.")
    first, second = calls[:, 0], calls[:, copies - 1]
    second = np.where(second == _NO_SUCH_COPY, first, second)  # twice, as in PLINK
    row = np.zeros((1, 1 + len(calls)), np.uint8)
    row[0, 1:] = np.where((first < 0) | (second < 0), MISSING, np.sign(first) + np.sign(second))
    return row
