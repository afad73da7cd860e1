"""Runs the real command through a real shell, in a scratch folder."""

import csv
import io
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parent.parent
FILES = ROOT / "tests" / "files"
SAMPLE_DATA = ROOT / "sample_data"


def parse(text):
    return list(csv.DictReader(io.StringIO(text), delimiter="\t"))


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return parse(self.out)


@dataclass
class Shell:
    folder: Path

    @property
    def env(self):
        return os.environ | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "TMPDIR": str(self.folder / "tmp"),
            "PYTHONWARNINGS": "error::RuntimeWarning",
        }

    def __call__(self, script, status=0):
        """Run a bash script, in which `b2s` is bayestwostep, and check its exit status."""
        prelude = 'set -eo pipefail; b2s() { bayestwostep "$@"; }; '
        done = subprocess.run(
            ["bash", "-c", prelude + script],
            cwd=self.folder,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=300,
        )
        ran = Ran(done.returncode, done.stdout.decode(errors="replace"), done.stderr.decode())
        assert ran.status == status, ran.err
        assert "Traceback" not in ran.err and "internal error" not in ran.err, ran.err
        return ran

    def fails(self, script, *words, status=1):
        """The script stops with a short message that has all of these words."""
        ran = self(script, status)
        message = ran.err[ran.err.lower().index("error:") :]
        assert len(message.splitlines()) <= 2, message
        assert all(word in message for word in words), message
        return ran

    def table(self, name):
        return parse((self.folder / name).read_text())
