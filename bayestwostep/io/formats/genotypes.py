"""PLINK's .raw and .bed, and VCF, as counts of a recorded allele."""

import math
import re
from pathlib import Path

import numpy as np

from bayestwostep.arrays import MISSING, Codes, Ints
from bayestwostep.data.features import Alleles
from bayestwostep.data.matrix import spans_of
from bayestwostep.data.spelling import is_number
from bayestwostep.data.storage import RowStore
from bayestwostep.errors import DataError, require, some
from bayestwostep.io.cells import Cells
from bayestwostep.io.formats.delimited import read_delimited
from bayestwostep.io.grid import Grid
from bayestwostep.io.header import Rows
from bayestwostep.io.source import Source

PEDIGREE = ["FID", "IID", "PAT", "MAT", "SEX", "PHENOTYPE"]
_COUNTED = re.compile(r"(.+)_([^_(]+)(?:\(/(.+)\))?")
_BLOCK_CELLS = 1 << 22
_BED_MAGIC_BYTES, _BED_SAMPLES_PER_BYTE = 3, 4
_NO_SUCH_COPY = -2  # in cyvcf2's calls, where -1 is unknown


def _allele(text: str | None) -> str:
    return "" if text in (None, "0", ".") else str(text).upper()


def _pedigree(columns: list[list[str]]) -> tuple[list[str], dict[str, list[str]]]:
    """Sample IDs, and the six pedigree columns with PLINK's codes for unknown removed."""
    annotations = dict(zip(PEDIGREE, columns))
    phenotypes = annotations["PHENOTYPE"]
    case_control = {cell for cell in phenotypes if is_number(cell)} <= {"-9", "0", "1", "2"}
    unknown = ("-9", "0") if case_control else ("-9",)
    annotations["PHENOTYPE"] = ["" if cell in unknown else cell for cell in phenotypes]
    annotations["SEX"] = ["" if cell == "0" else cell for cell in annotations["SEX"]]
    ids = annotations["IID"]
    if len(set(ids)) < len(ids):  # PLINK asks only that the pair be unique
        ids = list(map("_".join, zip(annotations["FID"], ids)))
    return ids, annotations


def read_raw(rows: Rows, cells: Cells) -> Grid:
    grid = read_delimited(rows, cells, range(len(PEDIGREE)))
    ids, grid.annotations = _pedigree([grid.text_columns[i] for i in range(len(PEDIGREE))])
    grid.alleles = [Alleles("", "")] * len(grid.header)
    for column in range(len(PEDIGREE), len(grid.header)):
        if (found := _COUNTED.fullmatch(grid.header[column])) and found[2] != "HET":
            grid.header[column] = found[1]
            grid.alleles[column] = Alleles(_allele(found[2]), _allele(found[3]))
    grid.header[0], grid.text_columns[0] = "sample", ids
    grid.layout, grid.label = "samples", "PHENOTYPE"
    return grid


def _variant_grid(variants: list[str], samples: list[str], store: RowStore, cells: Cells) -> Grid:
    if not variants or not samples:
        raise DataError("it holds no genotypes: it needs both samples and variants.")
    return Grid(["variant", *samples], store.finish(), cells, {0: variants}, layout="features")


def read_bed(source: Source, cells: Cells) -> Grid:
    if source.path is None:
        raise DataError("a PLINK .bed cannot be piped: give its path, beside its .bim and .fam.")
    bed_reader = require("bed_reader", "plink")
    path = Path(source.path)
    bim, fam = (_fields(path.with_suffix(suffix)) for suffix in (".bim", ".fam"))
    chromosomes, names, _, positions, counted, other = bim
    ids, annotations = _pedigree(fam)
    variant_bytes = math.ceil(len(ids) / _BED_SAMPLES_PER_BYTE)
    if path.stat().st_size != _BED_MAGIC_BYTES + len(names) * variant_bytes:
        raise EOFError("its size does not fit its .bim and .fam")
    store = RowStore(1 + len(ids), len(names))  # the first column is for the names
    with bed_reader.open_bed(path, len(ids), len(names), num_threads=1) as bed:
        for span in spans_of(len(names), _BLOCK_CELLS // len(ids)):
            counts = bed.read(np.s_[:, span], dtype="int8").T
            codes = np.maximum(counts, -1).view(np.uint8)  # missing is negative, and -1 is MISSING
            store.append(np.pad(codes, ((0, 0), (1, 0))))
    variants = [
        f"{chromosome}:{position}" if name == "." else name
        for chromosome, name, position in zip(chromosomes, names, positions)
    ]
    grid = _variant_grid(variants, ids, store, cells)
    grid.alleles = list(map(Alleles, map(_allele, counted), map(_allele, other)))
    grid.annotations = {name: ["", *column] for name, column in annotations.items()}
    grid.label = "PHENOTYPE"
    return grid


def _fields(path: Path) -> list[list[str]]:
    """The six columns of a .bim or .fam."""
    fields = path.read_text().split()
    if not fields or len(fields) % 6:
        raise DataError(f"{path} should have six columns on every line.")
    return [fields[column::6] for column in range(6)]


def read_vcf(source: Source, cells: Cells) -> Grid:
    cyvcf2 = require("cyvcf2", "vcf")
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    variants, alleles, several = [], [], []
    with source.plain_path() as path:
        try:
            vcf = cyvcf2.VCF(path)
            store = RowStore(1 + len(vcf.samples))
            for site in vcf if vcf.samples else ():
                store.append(_non_reference_counts(site.genotype.array()))
                alternate = ",".join(site.ALT)
                variants.append(site.ID or f"{site.CHROM}:{site.POS}:{site.REF}:{alternate}")
                alleles.append(Alleles(_allele(alternate), _allele(site.REF)))
                if len(site.ALT) > 1:
                    several.append(variants[-1])
        except (MemoryError, DataError):
            raise
        except Exception:  # cyvcf2 raises nothing more specific
            raise DataError(
                f"not valid VCF with genotypes (GT) after variant {len(variants):,}: look for a "
                "line cut short, or a sample named twice."
            ) from None
    grid = _variant_grid(variants, list(vcf.samples), store, cells)
    grid.alleles = alleles
    if several:
        grid.notes.append(f"Multi-allelic, so all alternate alleles are counted: {some(several)}.")
    return grid


def _non_reference_counts(calls: Ints) -> Codes:
    """One row of the store. `calls` has a column for each copy, and then one for the phase."""
    copies = calls.shape[1] - 1
    if copies > 2:
        raise DataError("it has calls with more than two copies, which are not supported.")
    first, second = calls[:, 0], calls[:, copies - 1]
    second = np.where(second == _NO_SUCH_COPY, first, second)  # twice, as in PLINK
    row = np.zeros((1, 1 + len(calls)), np.uint8)
    row[0, 1:] = np.where((first < 0) | (second < 0), MISSING, np.sign(first) + np.sign(second))
    return row
