"""A model's features in another cohort."""

import numpy as np
import pytest
from simulate import (
    metric,
)

from bayestwostep.data.dataset import Dataset
from bayestwostep.data.features import Feature, Features
from bayestwostep.data.matching import match_features
from bayestwostep.data.matrix import Matrix
from bayestwostep.data.samples import Samples


@pytest.fixture(autouse=True)
def genotypes(sh):
    labels = np.arange(40) % 2
    counts = np.random.default_rng(0).binomial(2, 0.15 + 0.7 * labels, (3, 40))

    def write(name, alleles, values):
        header = "FID IID PAT MAT SEX PHENOTYPE " + " ".join(f"rs{i}_{alleles}" for i in range(3))
        rows = (
            f"{i} s{i} 0 0 1 {labels[i] + 1} " + " ".join(map(str, v))
            for i, v in enumerate(values.T)
        )
        (sh.folder / name).write_text("\n".join([header, *rows]))

    write("train.raw", "A(/G)", counts)
    write("flipped.raw", "G", 2 - counts)
    write("other.raw", "T(/C)", counts)


def test_a_cohort_that_counts_the_other_allele(sh):
    expected = sh(
        "b2s hnb-select train.raw --model m.json -o p.tsv; b2s predict train.raw --model m.json"
    )
    flipped = sh("b2s predict flipped.raw --model m.json")
    assert flipped.out == expected.out and "other allele" in flipped.err
    sh.fails("b2s predict other.raw --model m.json", "strand")


@pytest.mark.parametrize("model", ["net.json", "net.bif"])
def test_a_network_matches_alleles_as_a_panel_does(sh, model):
    sh(f"b2s learn-structure train.raw --label PHENOTYPE --model {model} -o a.tsv")
    expected = sh(f"b2s predict train.raw --model {model} --target PHENOTYPE")
    flipped = sh(f"b2s predict flipped.raw --model {model} --target PHENOTYPE")
    assert {row["predicted"] for row in expected.rows} == {"1", "2"}
    assert flipped.out == expected.out and "other allele" in flipped.err
    sh.fails(f"b2s predict other.raw --model {model} --target PHENOTYPE", "strand")


def test_baselines_match_alleles_in_a_second_cohort(sh):
    sh("for f in train flipped; do sed 's/ s/ t/' $f.raw > new_$f.raw; done")
    command = "b2s evaluate train.raw --baseline lasso --test"
    expected = sh(f"{command} new_train.raw")
    assert metric(expected, "accuracy", "lasso") > 0.8
    assert sh(f"{command} new_flipped.raw").out == expected.out


def test_levels_match_in_any_case_or_order_but_not_in_genotypes():
    wanted = [Feature("a", "category", ("High", "low")), Feature("b", "category", ("AA", "Aa"))]
    features = Features.of(["b", "a"], levels={0: ("Aa", "aa"), 1: ("LOW", "high", "odd")})
    matrix = Matrix.of(np.array([[0, 1, np.nan], [0, 1, 2]]))
    matched = match_features(wanted, Dataset.of("new", matrix, features, Samples("xyz")))
    np.testing.assert_array_equal(matched.values, [[1, 0, np.nan], [1, np.nan, np.nan]])
    assert "never seen in training" in matched.warnings[0] and "'a', 'b'" in matched.warnings[0]
