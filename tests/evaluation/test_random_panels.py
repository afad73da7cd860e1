"""Random panels."""

import numpy as np
import pytest
from simulate import (
    dataset,
    outcome,
    random_codes,
)

from bayestwostep.counting.folds import FoldCounter
from bayestwostep.data.sampling import stratified_folds
from bayestwostep.evaluation.draws import count_correct
from bayestwostep.panels.classifiers.published import PublishedBayes


@pytest.mark.parametrize("pool", [4, 30])
def test_random_panels_equal_refitting_every_fold(rng, pool):
    codes, labels = random_codes(rng, pool, samples=int(rng.choice([24, 140])), classes=2)
    order = np.argsort(labels, kind="stable")
    codes, labels = codes[:, order], labels[order]
    fold_of, draws = (
        stratified_folds(dataset(codes, labels), 10, rng),
        rng.integers(pool, size=(4, 4)),
    )
    expected = np.zeros(4, int)
    for number, draw in enumerate(draws):
        for test in fold_of == np.arange(10)[:, None]:
            fitted = PublishedBayes.fit(
                codes[draw][:, ~test], np.full(4, 3), outcome(labels[~test]), True
            )
            (found,) = fitted.prefix_scores(codes[draw][:, test], np.array([4]))
            expected[number] += (found.round(9).argmax(0) == labels[test]).sum()
    assert list(
        count_correct(FoldCounter(labels, fold_of), codes, np.full(pool, 3), draws)
    ) == list(expected)


def test_random_panels(sh):
    ran = sh(
        "b2s random-panels sample_data/colon.tsv --preset paper --draws 600 --rest-draws 100 --plot p.svg -q"
    )
    totals = {
        pool: sum(
            float(r["apparent_accuracy"]) * int(r["count"]) for r in ran.rows if r["pool"] == pool
        )
        for pool in ("top", "rest")
    }
    assert totals["top"] / 600 > 0.8 and totals["rest"] / 100 < 0.7
    assert "all the labels" in ran.err and "all the labels" in (sh.folder / "p.svg").read_text()
