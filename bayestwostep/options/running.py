"""Where work runs, and what seeds it."""

from dataclasses import dataclass
from typing import Annotated

from bayestwostep.options.rules import InputFile, Options, WholeNumber

_MOST_THREADS = 1024  # more than any node has, so a larger number is a slip


@dataclass(frozen=True, kw_only=True)
class RunOptions(Options):
    seed: Annotated[int | None, WholeNumber(0)] = None
    threads: Annotated[int | None, WholeNumber(0, _MOST_THREADS)] = None


@dataclass(frozen=True, kw_only=True)
class ClusterOptions(RunOptions):
    scheduler: InputFile = None  # a scheduler file, or an address
