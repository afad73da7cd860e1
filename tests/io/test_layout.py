"""Which rows and columns are samples, features and IDs."""

import pytest
from simulate import (
    columns,
)

from bayestwostep.errors import DataError


def test_sheets_decide_what_is_a_sample(read):
    counts = "# featureCounts\nGeneid\tChr\tLength\tb/s1.bam\tb/s2.bam\ts3\nA\t1;1\t90\t5\t6\t7\nA\tX\t80\t1\t0\t3\n"
    table = read(counts, "status,id\nILL,s3\nill,b/s1.bam\nill,s2\n", label="Status")
    assert columns(table) == {"A": [5, 7], "A#2": [1, 3]}
    assert len(set(table.samples.annotations["status"])) == 1
    assert all(
        word in " ".join(table.notes)
        for word in ("'Length'", "looks like the sheet's 's2'", "NAME#2")
    )
    with pytest.raises(DataError, match=r"'TCGA\.A1' looks like the sheet's 'TCGA-A1'"):
        read("gene\tTCGA.A1\nx\t1\n", "id\tclass\nTCGA-A1\ta\n")
    with pytest.raises(DataError, match="duplicate sample ID in"):
        read(counts, "id,class\ns3,p\ns3,q\n")


@pytest.mark.parametrize(
    "content",
    [
        "gene,A1,b2\nx,1,\u22122\ny,3,4\nTotal,4,2\n",
        ",gene,a1,b2\n0,x,1,-2\n1,y,3,4\n",
        "a1,b2,gene\n1,-2,x\n3,4,y\n",
    ],
)
def test_features_in_rows_as_saved(read, content):
    table = read(content, "id,class\nb2,q\na1,p\n")
    assert columns(table) == {"x": [1, -2], "y": [3, 4]} and table.samples.annotations["class"] == [
        "p",
        "q",
    ]


def test_a_numeric_id_is_no_feature(read):
    rows = "".join(f"{1000 + 37 * i % 101}\t{i / 7}\t{'ab'[i % 2]}\n" for i in range(20))
    assert read("record\tx\tclass\n" + rows).features.names == ["x"]
