"""What every command promises, whatever it is given."""

import subprocess
import sys

import pandas as pd
import pytest
from simulate import (
    save,
)

STEPS = ["discretize", "rank", "hnb-select", "evaluate", "random-panels --draws 20"]


BAD_INPUT = {
    "true": ["empty"],
    "head -n 1 d.tsv": ["no rows"],
    "sed '4s/\\t[^\\t]*$//' d.tsv": ["line 4", "cells"],
    "awk -v OFS='\\t' 'NR == 6 {$4 = \"lost\"} 1' d.tsv": ["line 6", "'g1'", "lost", "--missing"],
    "sed '3s/^s0x1/s0x0/' d.tsv": ["duplicate", "s0x0"],
    "gzip -c d.tsv | dd bs=2000 count=1 iflag=fullblock status=none": ["truncated"],
    "(b2s discretize absent.tsv 2>/dev/null || true)": ["empty"],
    "printf 'a\\0b\\n'": ["binary"],
}


@pytest.mark.parametrize("command", STEPS)
def test_bad_input_leaves_nothing_behind(sh, data, command):
    save(data.fillna(0), sh.folder / "d.tsv")
    save(pd.DataFrame({"sample": ["x", "y"], "class": ["a", "b"]}), sh.folder / "s.tsv")
    for maker, words in BAD_INPUT.items():
        sh.fails(f"{maker} | b2s {command} -o out.tsv", "standard input", *words)
    sh.fails(f"b2s {command} d.tsv --label nope -o out.tsv", "'nope'")
    sh.fails(f"b2s {command} d.tsv --samples s.tsv -o out.tsv", "s.tsv", "matches")
    sh.fails(f"b2s {command} absent.tsv -o out.tsv", "absent.tsv")
    sh.fails(f"b2s {command} d.tsv -o ./d.tsv", "overwritten", status=2)
    assert {path.name for path in sh.folder.iterdir()} == {"d.tsv", "s.tsv", "tmp", "sample_data"}


def test_a_full_disk_leaves_the_earlier_file(sh):
    (sh.folder / "out.tsv").write_text("earlier")
    sh.fails("ulimit -f 20; b2s discretize sample_data/colon.tsv -o out.tsv", "out.tsv")
    assert (sh.folder / "out.tsv").read_text() == "earlier"
    assert not list(sh.folder.glob(".*"))
    sh.fails("b2s discretize sample_data/colon.tsv > /dev/full", "No space")


@pytest.mark.parametrize("form", ["tsv", "parquet"])
def test_a_closed_pipe_is_silent(sh, form):
    assert not sh(f"b2s discretize sample_data/colon.tsv -q --to {form} | head -c 1", 141).err


def test_help_is_light_and_has_examples(sh):
    from bayestwostep.cli.main import COMMANDS

    for command in ("", *COMMANDS):
        run = [sys.executable, "-X", "importtime", "-m", "bayestwostep", *command.split(), "--help"]
        done = subprocess.run(run, capture_output=True, text=True, check=True)
        assert f"bayestwostep {command}" in done.stdout.partition("Example")[2]
        assert "numpy" not in done.stderr and "pyarrow" not in done.stderr


def test_shell_completion(sh):
    ran = sh(
        "COMP_WORDS='bayestwostep rank --sc' COMP_CWORD=2 _BAYESTWOSTEP_COMPLETE=bash_complete bayestwostep"
    )
    assert ran.out.split() == ["plain,--score", "plain,--scores"]
