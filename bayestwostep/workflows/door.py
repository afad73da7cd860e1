"""What a workflow needs from the command line, or from Python."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol

from bayestwostep.io.output import refuse_overwriting
from bayestwostep.options.running import ClusterOptions, RunOptions
from bayestwostep.options.tables import STANDARD_STREAM, InputOptions
from bayestwostep.tasks.cores import thread_count
from bayestwostep.tasks.runner import Runner


class Door(Protocol):
    @property
    def invocation(self) -> str:
        """What the user typed, for a report."""

    @property
    def files_read(self) -> Sequence[str]:
        """By the door itself, such as lists of names."""

    def spelt(self, message: str) -> str:
        """The message with its options as they are typed at this door."""

    def notes(self, notes: Iterable[str]) -> None:
        """What was left out or assumed."""

    def warn(self, *warnings: str) -> None:
        """The result may not mean what it seems to."""

    def progress(
        self, description: str, total: int
    ) -> AbstractContextManager[Callable[[], None]]: ...


def runner_for(options: RunOptions, door: Door) -> Runner:
    scheduler = options.scheduler if isinstance(options, ClusterOptions) else None
    return Runner(thread_count(options.threads), scheduler, door.progress)


def guard_files(
    door: Door, given: InputOptions, outputs: Iterable[str | None], also_read: Iterable[object] = ()
) -> None:
    """Refuse to overwrite an input. Whatever was read that is not a path is passed over."""
    read = [given.input, given.source, given.read.samples, *door.files_read, *also_read]
    paths = [path for path in read if isinstance(path, str)]
    if STANDARD_STREAM in paths:
        paths.append("/dev/stdin")  # which may be redirected from a file
    refuse_overwriting(paths, outputs)
