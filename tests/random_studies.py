"""Small awkward studies with random options: `draw(seed)` gives the files and the options.

The table is `table.tsv`. Options are keywords of `api.evaluate`, with paths relative to the files'
folder. The column `part` can always serve as `fold_by`: it keeps patients whole.
"""

import shlex

import numpy as np
import pandas as pd

TABLE, SHEET = "table.tsv", "sheet.tsv"
OUTCOMES = ("classes", "continuous", "survival")
# The options that each command of the pipe adds to those before it.
OPTIONS_OF = {
    "discretize": (
        *("samples", "label", "outcome", "time", "event", "classes", "one_vs_rest", "seed"),
        *("preset", "per_sample", "housekeeping", "batch", "rescale", "method", "bins"),
    ),
    "rank": ("covariates", "include", "score", "top", "min_accuracy", "pairs"),
    "hnb-select": ("size", "classifier", "specificity", "sensitivity", "positive", "group"),
    "evaluate": (
        *("folds", "repeats", "fold_by", "holdout"),
        *("prevalence", "horizon", "baseline", "permutations", "chosen_elsewhere"),
    ),
}
_REPEATED_FLAGS = ("fold_by", "baseline")


def draw(seed):
    """The files' texts by name, and the options. The outcome is `OUTCOMES[seed % 3]`."""
    features, sheet, options = _study(seed)
    return _files(seed, features, sheet), options


def draw_with_one_sample_changed(seed):
    """The files of `draw(seed)` with another outcome and other values for one sample; and its ID.

    With `rescale` its values stay, as a held-out sample is placed among its whole batch.
    """
    features, sheet, options = _study(seed)
    rng = np.random.default_rng([seed, 2])
    outcome = [options[name] for name in ("label", "outcome", "time", "event") if name in options]
    used = sheet.dropna(subset=outcome)
    if "classes" in options:
        used = used[used["class"].isin(options["classes"])]
    changed = rng.choice(used.index)
    others = used[used[outcome[0]] != used.loc[changed, outcome[0]]]
    sheet.loc[changed, outcome] = others.loc[rng.choice(others.index), outcome]
    if not options.get("rescale"):
        for name, column in features.items():
            value = column.iloc[rng.integers(len(column))]
            # A category stays one of those seen or becomes new; a number may pass every other.
            choices = [value, "new"] if isinstance(value, str) else [value, value * 3, np.nan]
            features.loc[changed, name] = choices[rng.integers(len(choices))]
    sheet.loc[changed, ["age", "sex"]] = [99, "X"]
    return _files(seed, features, sheet), str(changed)


def options_of(options, *commands):
    return {k: v for k, v in options.items() if any(k in OPTIONS_OF[c] for c in commands)}


def flags(options):
    """The same options for a shell."""
    words = []
    for name, value in options.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            words.append(flag)
        elif name in _REPEATED_FLAGS:
            words += [word for item in value for word in (flag, item)]
        else:
            words += [flag, ",".join(value) if isinstance(value, list) else str(value)]
    return shlex.join(words)


def _pick(rng, *choices):
    return choices[rng.integers(len(choices))]


def _study(seed):
    rng, outcome = np.random.default_rng([seed, 0]), OUTCOMES[seed % len(OUTCOMES)]
    samples = _pick(rng, 18, 24, 31, 40, 48, 75)
    patients = np.arange(samples) // _pick(rng, 1, 1, 1, 2, 3)
    signal = rng.normal(size=samples)[patients]
    plates = np.digitize(rng.normal(size=samples) + _pick(rng, 0, 0.5) * signal, [0])
    sheet = pd.DataFrame(
        _outcome(rng, outcome, signal)
        | {
            "age": (55 + 5 * signal + rng.normal(0, 8, samples)).round(),
            "sex": rng.choice(["F", "M"], samples),
            "part": np.array(["north", "south", "west"])[patients % 3],
        }
    )
    if patients[1] == 0:
        sheet["patient"] = [f"p{patient}" for patient in patients]
    if rng.random() < 0.4:
        sheet["plate"] = np.array(["A", "B"])[plates]
    if rng.random() < 0.15:
        sheet.loc[rng.integers(samples), _pick(rng, sheet.columns[0], "age", "sex")] = np.nan
    features = _pick(rng, _counts, _mixed, _mixed)(rng, signal, plates)
    features = features.mask(rng.random(features.shape) < _pick(rng, 0, 0, 0.03, 0.3))
    if rng.random() < 0.1:
        features.iloc[rng.integers(samples)] = np.nan  # a failed sample
    features.index = sheet.index = pd.Index([f"s{i}" for i in rng.permutation(samples)], name="id")
    return features, sheet, _options(rng, outcome, features, sheet)


def _outcome(rng, outcome, signal):
    samples = len(signal)
    if outcome == "classes":
        shares = _pick(rng, [0.5], [0.5], [0.75], [0.35, 0.7], [0.45, 0.87])
        names = ["control", "case"] if len(shares) == 1 else ["c", "a", "b"]
        return {"class": np.array(names)[np.digitize(signal, np.quantile(signal, shares))]}
    noisy = signal + rng.normal(0, 0.5, samples)
    if outcome == "continuous":
        forms = noisy.round(2), np.exp(2 * noisy).round(2), noisy.round(), noisy.clip(-0.5).round(1)
        return {"level": _pick(rng, *forms) + 0.0}  # pandas would not read back a negative zero
    lifetimes = rng.exponential(10 * np.exp(-noisy))
    ends = _pick(rng, rng.uniform(5, 80, samples), np.full(samples, 25), np.full(samples, np.inf))
    months = np.minimum(lifetimes, ends).round(_pick(rng, 0, 2))
    return {"months": months, "dead": 1.0 * (lifetimes <= ends)}


def _counts(rng, signal, plates):
    samples, features = len(signal), 56
    shares = rng.gamma(2, 1, (samples, features)) * np.exp(rng.normal(0, 2, features))
    shares[:, :4] *= np.exp(_pick(rng, 0, 0.8) * signal + 0.3 * plates)[:, None]
    log_depths = _pick(rng, 0, 0.25, 1) * signal + rng.normal(0, 0.5, samples)
    depths = (_pick(rng, 150, 3000) * np.exp(log_depths)).astype(int)
    reads = rng.multinomial(depths, shares / shares.sum(axis=1, keepdims=True))
    return pd.DataFrame(reads.astype(float)).add_prefix("g")


def _mixed(rng, signal, plates):
    forms = (
        lambda z: z.round(3),
        lambda z: np.exp(z).round(3),
        lambda z: z.round() + 0.0,  # ties
        lambda z: (1000 * z.clip(0)).round(1),  # a limit of detection
        lambda z: np.digitize(z, [0, 1]).astype(float),  # like a genotype
        lambda z: 1.0 * (z == z.max()),  # all but constant
        lambda z: np.full(len(z), 2.5),
        lambda z: np.full(len(z), np.nan),
        lambda z: np.array(["red", "green", "blue", "rare"])[np.digitize(z, [-0.5, 0.5, 2])],
    )
    columns, is_positive = {}, rng.random() < 0.3
    for number in range(_pick(rng, 1, 2, 5, 9, 24)):
        z = _pick(rng, 0, 0, 1, 4) * signal + _pick(rng, 0, 1) * plates
        z = z + rng.normal(size=len(z))
        values = (forms[number] if number < 2 else _pick(rng, *forms))(z)
        columns[f"g{number}"] = abs(values) if is_positive and values.dtype == float else values
    if rng.random() < 0.2:
        columns["twin"] = columns["g0"]
    return pd.DataFrame(columns)


def _options(rng, outcome, features, sheet):
    """Mostly those that can go together, so that few draws are refused."""
    options = {
        "classes": {"label": "class"},
        "continuous": {"outcome": "level"},
        "survival": {"time": "months", "event": "dead"},
    }[outcome] | {"samples": SHEET}

    def maybe(chance, name, *values):
        if rng.random() < chance:
            options[name] = _pick(rng, *values)

    is_positive = not (features.select_dtypes("number") < 0).any(axis=None)
    maybe(0.3, "per_sample", "none", "rank", "total" if is_positive else "auto")
    if "per_sample" not in options:
        maybe(0.25, "housekeeping", ["auto"], ["auto"], list(features.columns[:2]))
    maybe(0.2, "rescale", True)
    maybe(0.3, "method", "quantile", "width", "mdl" if outcome == "classes" else "width")
    if options.get("method") != "mdl":
        maybe(0.3, "bins", 2, 3, 7)
    maybe(0.3, "covariates", ["age"], ["sex"], ["age", "sex"])
    maybe(0.15, "include", [features.columns[-1]])
    if "include" in options:
        options["chosen_elsewhere"] = True
    maybe(0.5, "top", 3, 8)
    maybe(0.3, "size", 1, 3)
    maybe(0.15, "classifier", "nb")
    maybe(0.3, "seed", 1, 2)
    maybe(0.5, "batch", "none", "plate" if "plate" in sheet else "none")
    maybe(0.5, "group", "none", "patient" if "patient" in sheet else "none")
    maybe(0.15, "permutations", 2)
    maybe(0.06, "baseline", ["lasso"])
    if outcome == "survival":  # the default, the median time, would depend on held-out samples
        options["horizon"] = 3
    if outcome == "classes":
        has_three = sheet["class"].nunique() > 2
        maybe(0.2, "preset", "paper")
        maybe(0.3, "score", "accuracy", "mi", "fisher")
        maybe(0.08, "min_accuracy", 0.5, 0.7)
        maybe(0.2, "pairs", True)
        maybe(0.15, "baseline", ["nb", "majority"], ["nb"], ["svm-rfe"])
        if has_three:
            maybe(0.4, *_pick(rng, ("classes", ["a", "c"]), ("one_vs_rest", "a")))
        if not has_three or {"classes", "one_vs_rest"} & set(options):
            options["positive"] = "a" if has_three else "case"
            maybe(0.2, "prevalence", 0.05)
            if "preset" not in options:
                maybe(0.3, _pick(rng, "specificity", "sensitivity"), 0.6, 0.95)
    splits = {"folds": 2, "repeats": 2}, {"folds": 3, "repeats": 1}, {"holdout": 0.3}
    return options | _pick(rng, *splits, {"fold_by": ["part"]})


def _files(seed, features, sheet):
    """The table has its samples in rows or in columns, and the sheet is in another order."""
    rng = np.random.default_rng([seed, 1])
    is_numeric = features.select_dtypes("number").shape == features.shape
    if is_numeric and rng.random() < 0.4:
        features = features.T.rename_axis("gene").rename_axis(None, axis=1)
    frames = {TABLE: features, SHEET: sheet.iloc[rng.permutation(len(sheet))]}
    return {
        name: frame.to_csv(sep="\t", na_rep="NA", float_format="%.10g")
        for name, frame in frames.items()
    }
