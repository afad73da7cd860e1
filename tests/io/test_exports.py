"""Exports of labs and portals give what a tidy copy gives, or a message that settles it."""

import shutil

import numpy as np
import pytest
from shell import FILES
from simulate import columns

from bayestwostep import api
from bayestwostep.errors import DataError
from bayestwostep.io.reading import read_table
from bayestwostep.options.tables import ReadOptions

pytestmark = pytest.mark.filterwarnings("ignore::bayestwostep.errors.BayesTwoStepWarning")
SHEET = {"samples": "sheet.tsv"}


@pytest.fixture
def enter(monkeypatch):
    return lambda case: monkeypatch.chdir(FILES / "exports" / case)


def table_of(name, **options):
    return read_table(name, ReadOptions(**options))


def content(table):
    order = table.samples.order_by_id()
    table = table.with_samples(order.tolist())
    return list(table.samples.ids), table.labels, columns(table)


@pytest.mark.parametrize(
    ("case", "name", "options", "tidy", "left_out"),
    [
        ("cbio-empty-symbols", "data_mrna.txt", SHEET, "clean.tsv", "Entrez_Gene_Id"),
        ("diann-paths", "report.pg_matrix.tsv", SHEET, "clean.tsv", "Genes"),
        ("excel-date-format", "counts.xlsx", SHEET, "clean.tsv", ""),
        ("firehose-two-headers", "rsem.data.txt", SHEET, "clean.tsv", "gene_id"),
        (
            "fragpipe-suffix",
            "combined_protein.tsv",
            {"samples": "design.txt", "label": "groups", "sample_columns": "* Intensity"},
            "clean.tsv",
            "",
        ),
        (
            "long-table-rows-as-samples",
            "ct_long.csv",
            {"long": ["SampleID", "Assay Name", "Ct"]},
            "clean.tsv",
            "Well",
        ),
        ("merged-excel-cells", "noise_merged.xlsx", {"label": "patient"}, "noise_filled.xlsx", ""),
        ("methylation-detection-p-repeated", "matrix.txt", SHEET, "clean.tsv", "Detection Pval"),
        ("mothur-shared", "final.shared", SHEET, "clean.tsv", "numOtus"),
        ("msdial", "Height.txt", SHEET, "clean.tsv", "Average Mz"),
        ("msdial", "Height.txt", {"label": "Class"}, "clean.tsv", "'ctrl', 'case'"),
        ("msdial", "Height.txt", {**SHEET, "header_row": 5}, "clean.tsv", "Average Mz"),
        ("mzmine-suffix", "quant.csv", SHEET, "clean.tsv", "row m/z"),
        ("nanostring-lane-attributes", "collection.xlsx", SHEET, "clean.tsv", "Binding Density"),
        ("olink-wide", "npx.xlsx", SHEET, "clean.tsv", "QC Warning"),
        ("qiime2-types-row", "metadata.tsv", {}, "clean.tsv", "#q2:types"),
        ("qpcr-ragged-rows", "sds.txt", {**SHEET, "ignore": ["Omit", "Flag"]}, "clean.tsv", ""),
        ("row-numbers-as-names", "betas.csv", SHEET, "clean.tsv", "Unnamed: 0"),
        ("tenx-mtx", "matrix.mtx", SHEET, "clean.tsv", ""),
        ("tenx-mtx", ".", SHEET, "clean.tsv", ""),
    ],
)
def test_as_the_tidy_copy(enter, case, name, options, tidy, left_out):
    enter(case)
    table = table_of(name, **options)
    assert content(table) == content(
        table_of(tidy, label=options.get("label") if "xlsx" in tidy else None)
    )
    assert left_out in " ".join(table.warnings) and bool(left_out) == bool(table.warnings)


@pytest.mark.parametrize(
    ("case", "name", "options"),
    [
        ("cbio-entrez-as-sample", "data_mrna.txt", {}),
        ("firehose-two-headers", "rsem.data.txt", {}),
        ("fragpipe-suffix", "combined_protein.tsv", {"sample_columns": "Intensity$"}),
        ("methylation-detection-p-repeated", "matrix.txt", {}),
        ("mothur-shared", "final.shared", {}),
        ("msdial", "Height.txt", {}),
        ("nanostring-lane-attributes", "collection.xlsx", {}),
        ("olink-wide", "npx.xlsx", {}),
        ("row-numbers-as-names", "betas.csv", {}),
    ],
)
def test_without_a_sheet_only_samples_are_called(enter, case, name, options):
    enter(case)
    model = api.select_panel("clean.tsv", size=3)
    assert api.predict(name, model, **options).equals(api.predict("clean.tsv", model))


@pytest.mark.parametrize(
    ("case", "name", "options", "message"),
    [
        ("dropped-under-quiet", "units.tsv", {}, "'G0'.*mg/L.*unit"),
        (
            "fragpipe-suffix",
            "combined_protein.tsv",
            {"samples": "design.txt"},
            r"sample_columns='\* Intensity'",
        ),
        ("fragpipe-suffix", "combined_protein.tsv", {}, r"several measures.*'\* Intensity'"),
        ("geo-gds-soft", "GDS0.soft", {}, "SOFT, which is not read"),
        (
            "long-table-rows-as-samples",
            "ct_long.csv",
            {},
            r"long=\['SampleID', 'Assay Name', 'Ct'\]",
        ),
        ("somascan-adat", "study.adat", {}, "ADAT, which is not read"),
        ("thousands-dot", "thousands_dot.csv", {}, r"1\.604.*thousands"),
        (
            "two-labels-disagree",
            "pos1.tsv",
            {"samples": "other_class_sheet.tsv"},
            "'S00' is 'mutant'",
        ),
    ],
)
def test_doubt_stops_the_reading(enter, case, name, options, message):
    enter(case)
    with pytest.raises(DataError, match=message):
        table_of(name, **options)


def test_rows_are_the_genes_of_xena_and_the_years_of_a_series(enter):
    enter("xena-sample-corner")
    assert table_of("HiSeqV2").features.names == table_of("clean.tsv").features.names
    enter("year-first")
    assert {*api.learn_structure("year.tsv").iloc[0, :2]} == {"co2", "t"}


def test_declared_levels_are_kept(enter):
    enter("arff-declared-levels")
    assert set(columns(table_of("na.arff"))["region"]) == {"NA", "EU"}
    assert {"1.1", "1.10"} <= set(columns(table_of("lv.arff"))["code"])


@pytest.mark.parametrize("name", ["tiny.tsv", "offset.tsv"])
def test_values_beyond_single_precision(enter, name):
    enter("beyond-single-precision")
    calls = api.predict(name, api.select_panel(name, size=1))
    assert (calls["predicted"] == table_of(name).labels).mean() > 0.9


def test_bif_comments_and_properties(enter):
    enter("bif-comments")
    for name in ("b_brace", "b_comment", "b_propsemi"):
        assert api.query(f"{name}.bif", target="B")["probability"][0] == pytest.approx(0.41)


def test_a_measurement_in_the_first_column(enter):
    enter("first-column-is-a-feature")
    assert columns(table_of("first_col.tsv")) == columns(table_of("second_col.tsv"))
    assert "Age" in table_of("age_sorted.tsv").features.names


def test_geo_channels_and_lines_stay_apart(enter):
    enter("geo-two-channels")
    assert table_of("geo_swap.txt", label="disease").labels[0] == "control"
    assert table_of("geo_swap.txt", label="disease.ch2").labels[0] == "case"
    assert set(table_of("geo_twoch.txt", label="tissue").labels) == {"normal", "tumor"}
    assert set(table_of("geo_status.txt", label="status").labels) == {"", "case", "control"}
    assert table_of("geo_status.txt", label="!Sample_status").labels[0].startswith("Public")


def test_whole_rows_that_begin_with_a_hash(enter):
    enter("hash-ids")
    for name in ("hash_ids.csv", "commented_out.tsv"):
        table = table_of(name)
        assert len(table.samples) == 40 and "begin with #" in table.warnings[0]


def test_labels(enter):
    enter("labels-1-and-1.0")
    assert set(table_of("label_1.0.tsv").labels) == {"0", "1"}
    enter("cls-order")
    assert "GSEA" in table_of("x.gct", samples="gsea.cls").warnings[0]
    enter("plink-sheets")
    assert set(table_of("p1_a.bed", samples="m9.pheno", label="status").labels) == {"", "1", "2"}
    assert len(table_of("fam.bed", samples="fam.pheno", label="status").samples) == 120


def test_sheets(enter):
    enter("sheet-column-hides-a-gene")
    one, other = (table_of(f"clash_{n}.tsv", samples="clash_sheet.tsv") for n in ("rows", "genes"))
    assert content(one) == content(other)
    enter("sheet-joined-on-row-numbers")
    one, other = (
        table_of("num_expr.tsv", samples=f"num_sheet_{n}.csv") for n in ("ok", "rownames_ID")
    )
    assert content(one) == content(other)


def test_a_range_index_names_the_samples(enter):
    enter("parquet-range-index")
    assert table_of("range_desc.parquet", layout="samples").samples.ids[:2] == ["40", "39"]


def test_alleles(enter, tmp_path):
    enter("monomorphic-raw")
    model = api.select_panel("p1_raw.raw", size=1)
    assert api.predict("one.bed", model)["quality"].tolist() == ["ok"]
    with pytest.raises(DataError, match="no sample"):
        api.predict("one.raw", model)
    enter("network-ignores-alleles")
    api.learn_structure("p1_raw.raw", model=tmp_path / "n.json")
    one, other = (
        api.predict(f"p{n}_raw_b.raw", tmp_path / "n.json", target="PHENOTYPE") for n in "12"
    )
    assert one.equals(other)


def test_vcf_details(enter):
    enter("vcf-details")
    filtered = table_of("a_filtered.vcf")
    assert "rs1" not in filtered.features.names and "1 that failed FILTER" in filtered.warnings[0]
    np.testing.assert_array_equal(table_of("ds.vcf").matrix.take(), table_of("a.vcf").matrix.take())
    model = api.select_panel("a.vcf", size=2, **SHEET)
    for name in ("multi", "nonref", "semicolon"):
        assert api.predict(f"b_{name}.vcf", model).equals(api.predict("b.vcf", model))


def test_losses_are_warnings_even_when_quiet(sh):
    for case in ("dropped-under-quiet", "newline-in-a-name"):
        shutil.copytree(FILES / "exports" / case, sh.folder, dirs_exist_ok=True)
    assert "'KRAS_mut'" in sh("b2s rank perfect.tsv -q").err
    assert "--not-missing NA" in sh("b2s rank na_label.tsv -q").err
    assert "NA 15" in sh("b2s rank na_label.tsv --not-missing NA").err
    assert "CRP (mg/l)" in sh("b2s discretize newline_name.parquet | b2s rank").out
