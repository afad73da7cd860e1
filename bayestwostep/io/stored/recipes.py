"""The recipe that a binned table carries: its original, and the steps applied to that."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, field, replace
from typing import Any, get_args

from bayestwostep import __version__
from bayestwostep.errors import DataError, UsageError, option, some
from bayestwostep.options.rules import text, texts
from bayestwostep.options.steps import (
    AUTOMATIC,
    STEP_OPTIONS,
    DiscretizeOptions,
    SelectOptions,
    Step,
)
from bayestwostep.options.tables import ReadOptions
from bayestwostep.records import value_record

_STEPS: tuple[Step, ...] = get_args(Step)
INFERABLE = ("per_sample", "batch", "group")


@value_record
class Recipe:
    _: KW_ONLY
    source: str  # as typed; "" if there are only the blocks of `read`
    digest: str  # of the table that `read` and `annotations` make of the source
    read: ReadOptions
    annotations: tuple[str, ...]  # the columns that were set aside as groups or folds
    columns: Mapping[str, str] = field(default_factory=dict)  # a digest of each other one used
    step: Step  # the last one applied; the earlier ones were too
    options: SelectOptions  # of those steps, with defaults filled in
    inferred: tuple[str, ...] = ()  # the options that the data settled, and not the user
    seed: int | None = None
    release: str | None = __version__  # that wrote it, if that is known
    said: tuple[str, ...] = ()  # a hash of each note and warning so far

    def has_applied(self, step: Step) -> bool:
        return _STEPS.index(step) <= _STEPS.index(self.step)

    @property
    def used_labels(self) -> bool:
        return self.has_applied("rank") or self.options.method == "mdl"

    def to_json(self) -> dict[str, Any]:
        read = self.read.specified()
        if self.annotations:
            read["annotations"] = self.annotations
        options = options_to_json(self.options, self.step)
        if self.seed is not None:
            options["seed"] = self.seed
        fields: dict[str, Any] = {
            "source": self.source,
            "digest": self.digest,
            "read": read,
            "step": self.step,
        }
        if self.columns:
            fields["columns"] = self.columns
        if self.said:
            fields["said"] = self.said
        return {**fields, "options": options, "inferred": self.inferred, "release": self.release}

    @staticmethod
    def from_json(fields: Mapping[str, Any], table_name: str) -> "Recipe":
        try:
            read, options = dict(fields["read"]), dict(fields["options"])
            annotations, seed = read.pop("annotations", ()), options.pop("seed", None)
            return Recipe(
                source=text(fields["source"]),
                digest=fields["digest"],
                read=ReadOptions(**read),
                annotations=texts(annotations),
                columns=dict(fields.get("columns", {})),
                step=_STEPS[_STEPS.index(fields["step"])],
                options=SelectOptions(**options),
                inferred=tuple(fields.get("inferred", ())),
                seed=seed,
                release=fields.get("release"),
                said=texts(fields.get("said", ())),
            )
        except (KeyError, TypeError, ValueError, UsageError):
            raise DataError(
                f"{table_name}: its recipe (the first line) has options that this version does "
                "not know. Upgrade bayestwostep."
            ) from None

    def options_with(self, later: DiscretizeOptions) -> SelectOptions:
        """Add a later command's options, which may repeat those applied but not change them."""
        added = later.specified()
        if "features" in added and self.step == "rank":
            raise UsageError(
                f"{option('features')} cannot follow rank: it needs the table before ranking."
            )
        for name in added.keys() & STEP_OPTIONS[self.step].keywords():
            applied, asked = getattr(self.options, name), added[name]
            if name in (*INFERABLE, "positive") and (not applied or _alike(applied, asked)):
                continue
            if asked in (AUTOMATIC, (AUTOMATIC,)) and name in self.inferred:
                continue
            if isinstance(asked, tuple) and name != "features" and _alike(applied, asked):
                added[name] = applied
            elif applied != asked:
                raise self.contradiction(name, applied)
        # What was inferred is inferred again, which also keeps it apart from what the user chose.
        to_infer: dict[str, Any] = dict.fromkeys(set(self.inferred).intersection(INFERABLE))
        return replace(self.options, **(to_infer | added))

    def reading_with(self, later: ReadOptions) -> ReadOptions:
        """The same for the options of reading. The sheet and the blocks may have moved."""
        applied, added = self.read.specified(), later.specified()
        blocks = {block.name: block for block in self.read.block}
        moved = {block.name: block for block in later.block}
        if moved.keys() - blocks.keys():
            raise self.contradiction("block", applied.get("block"))
        added["block"] = tuple((blocks | moved).values())
        if self.read.change and later.change:  # its patients and counts have been settled
            applied["change"], added["change"] = str(self.read.change), str(later.change)
        if len(later.time) > 1 and list(map(str.casefold, later.time)) != list(
            map(str.casefold, self.read.time or later.time)
        ):
            raise self.contradiction("time", applied["time"])  # their order matters
        for name in (added.keys() & applied.keys()) - {"samples", "block"}:
            if not _alike(applied[name], added.pop(name)):
                raise self.contradiction(name, applied[name])
        return replace(self.read, **added)

    def contradiction(self, name: str, applied: str | float | tuple[str, ...] | None) -> UsageError:
        values = applied if isinstance(applied, tuple) else (applied,)
        used = f"with {some(values)}"
        if applied is None or isinstance(applied, bool) or not values:
            used = "with it" if applied else "without it"
        return UsageError(
            f"{option(name)} contradicts this table, which went through {self.step} {used}. "
            "Give the option to the earlier command, or start from the original."
        )


def options_to_json(options: SelectOptions, step: Step = "hnb-select") -> dict[str, Any]:
    """Every option of this step and those before it."""
    values = {name: getattr(options, name) for name in STEP_OPTIONS[step].keywords()}
    if len(options.batch) < 2:  # as it was before it could repeat, for older releases to read
        values["batch"] = next(iter(options.batch), None)
    return {name: list(v) if isinstance(v, tuple) else v for name, v in values.items()}


def _alike(first: object, second: object) -> bool:
    """Whether they are the same values, in any order and letter case."""
    return set(map(str.casefold, texts(first))) == set(map(str.casefold, texts(second)))
