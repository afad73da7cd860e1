"""Delimited text as people and programs really write it."""

import bz2
import gzip
import lzma

import numpy as np
import pyarrow as pa
import pytest
from simulate import (
    columns,
    save,
    study,
    turned,
)

from bayestwostep.errors import DataError
from bayestwostep.io import lines

CLEAN = "sample\tclass\tTNFα\tµg\tg3\n007\tcase\t1.5\t2\t-3e2\n8\tNone\t\t0.25\t4\n9\tcase\t7\t8\t-inf\n"


VALUES = [[1.5, np.nan, 7], [2, 0.25, 8], [-300, 4, -np.inf]]


LATIN = CLEAN.replace("α", "a")


def each_line(change):
    return "".join(change(line) + "\n" for line in CLEAN.splitlines())


DIALECTS = {
    "clean": CLEAN,
    "commas": CLEAN.replace("\t", ","),
    "padded commas": CLEAN.replace("\t", " , "),
    "decimal commas": CLEAN.replace("\t", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(".", ","),
    "spaces": CLEAN.replace("\t\t", "\tNA\t").replace("\t", "   "),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last newline": CLEAN.rstrip(),
    "bom": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.replace("\n", "\r\n").encode("utf-16"),
    "latin-1": LATIN.encode("latin-1"),
    "quoted": each_line(lambda line: ",".join(f'"{cell}"' for cell in line.split("\t"))),
    "title": 'My study, 2024\n\n# a "comment\n' + CLEAN + "# the end\n",
    "padded title": "My study\t\t\t\t\n\t\t\t\t\n" + CLEAN + "\t\t\t\t\n\n",
    "empty rows": CLEAN.replace("\n", "\n\n"),
    "margins": each_line(lambda line: f"\t{line}\t"),
    "r header": CLEAN.removeprefix("sample\t"),
    "empty corner": CLEAN.removeprefix("sample"),
    "commented header": "#" + CLEAN,
    "letter case": CLEAN.replace("class", "Class").replace("9\tcase", "9\t case "),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "zstd": pa.compress(CLEAN.encode(), "zstd", asbytes=True),
    **{word: CLEAN.replace("\t\t", f"\t{word}\t") for word in ("NA", "nan", "null", "?", "#N/A")},
}


@pytest.mark.parametrize("block", [7, 1 << 21])
@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects(read, dialect, block, monkeypatch):
    monkeypatch.setattr(lines, "BLOCK_BYTES", block + block % 2)
    table = read(DIALECTS[dialect])
    assert table.features.names == ["TNFa" if dialect == "latin-1" else "TNFα", "µg", "g3"]
    assert table.samples.ids == ["007", "8", "9"]
    assert table.samples.annotations[table.label] == ["case", "None", "case"]
    np.testing.assert_array_equal(table.matrix.take(), VALUES)


@pytest.mark.parametrize("dialect", ["gzip", "bzip2", "xz", "zstd"])
def test_truncated_archives(read, dialect):
    with pytest.raises(DataError, match="truncated"):
        read(DIALECTS[dialect][:-9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("x\ta\tb\nu\t1\t2\nv\t3\t4\n", "`layout='samples'`"),
        (CLEAN.replace("0.25", "1,250"), "'1,250' is not a number"),
        (CLEAN.replace("0.25", '"0.25'), "line 3.*quote"),
        (CLEAN.replace("\n8\t", "\n\t"), "line 3.*no ID"),
        (CLEAN.replace("g3", "class"), "two columns"),
    ],
)
def test_ambiguity_is_named(read, content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_words_among_numbers(read):
    assert np.isnan(read(CLEAN.replace("0.25", "<LOD"), missing=("<lod",)).matrix.take()[1, 1])
    survey = read("size\tkids\nbig\t1\nBIG\tmore\nbig\t2\nsmall\t1\n")
    assert columns(survey) == {"size": ["big"] * 3 + ["small"], "kids": ["1", "more", "2", "1"]}
    assert read("a\tb\nAA\tx\nAa\tx\naa\ty\nAA\ty\n").features.levels[0] == ("AA", "Aa", "aa")
    with pytest.raises(DataError, match="line 3, column 'b'"):
        read("a\tb\tc\n0\t1\t2\n1\tx\t0\n0\t2\t1\n")


def test_long_headers_and_late_values(read):
    names = [f"{'x' * 40}{i}" for i in range(30_000)]
    assert (
        read("\t".join(["class", *names]) + "\n" + ("a" + "\t1" * 30_000 + "\n") * 2).features.names
        == names
    )
    late = read("class\ta\tb\n" + "x\t1\t\n" * 1500 + "y\t2\t0.5\n")
    assert late.matrix.take()[1, -1] == 0.5 and not late.features.levels


def test_an_accent_typed_in_two_ways_is_one_class(read):
    table = read("sample\tclass\tg\na\tl\u00e9s\t1\nb\tle\u0301s\t2\nc\tl\u00e9s\t3\nd\tles\t4\n")
    assert table.samples.annotations["class"] == ["l\u00e9s"] * 3 + ["les"]


def test_odd_names_survive_a_pipe(sh):
    frame = study(30, 5).rename(columns={"g0": '5" UTR', "g1": "#x, é", "g2": "g3"})
    values, sheet = turned(frame)
    save(values, sh.folder / "d.tsv")
    save(sheet, sh.folder / "s.tsv")
    ran = sh("b2s discretize d.tsv --samples s.tsv | b2s rank | b2s hnb-select --size 5 --plain")
    assert {row["gene"] for row in ran.rows} == {'5" UTR', "#x, é", "g3", "g3#2", "g4"}


def test_encodings(read):
    table = "class\t遺伝子\na\t1\n"
    assert read(table.encode("shift_jis"), encoding="shift_jis").features.names == ["遺伝子"]
    assert read(table.encode("utf-16-le"), encoding="utf-16-le").features.names == ["遺伝子"]
    assert read("class\tcœur €\na\t1\n".encode("cp1252")).features.names == ["cœur €"]


@pytest.mark.parametrize(
    ("piece", "message"),
    [
        (b"x", "line of over"),
        (b"\n", "blank lines"),
        (b" \r\n", "blank lines"),
        (b"#\n", "comments"),
    ],
)
def test_endless_input_is_refused(read, piece, message):
    with pytest.raises(DataError, match=f"{message}.*limit"):
        read(gzip.compress(piece * (1 << 24)) * 120)


@pytest.mark.parametrize(
    ("content", "kind"),
    [(gzip.compress(b"X\n\0\0\0\3", mtime=0), "RDS"), ('{"id": null, "format": "1.0.0"}', "BIOM")],
)
def test_formats_that_are_not_read_are_named(read, content, kind):
    with pytest.raises(DataError, match=f"this is {kind}"):
        read(content)


def test_na_may_be_a_state(read):
    table = "a\tb\nNA\tx\nlow\ty\nlow\tx\n"
    assert "not_missing" in read(table).warnings[0]
    assert columns(read(table, not_missing=["NA"]))["a"] == ["NA", "low", "low"]


def test_limits_are_refused(read):
    with pytest.raises(DataError, match="more than 250 categories"):
        read("class\tx\n" + "".join(f"a\tk{i % 251}\n" for i in range(900)))
    with pytest.raises(DataError, match="the limit is 250"):
        read("class\tx\n" + "".join(f"a\t{i % 300}\n" for i in range(900)), categorical=("x",))
