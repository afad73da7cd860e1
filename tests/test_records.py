"""Records behave as the standard library's dataclasses do."""

import pickle
from dataclasses import KW_ONLY, FrozenInstanceError, asdict, dataclass, field, replace

import pytest

from bayestwostep.records import mutable_record, record, value_record


def defined_by(decorator):
    @decorator
    class Marker:
        name: str
        rule: object = defined_by  # a function, which must not become a method
        levels: list = field(default_factory=list)
        _: KW_ONLY
        weight: float = 1

    return Marker


@value_record
class Cut:
    value: float


TWIN = defined_by(dataclass(frozen=True))
KINDS = [defined_by(own) for own in (record, value_record, mutable_record)]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("values", "named"),
    [(["a"], {}), ([], {"name": "a"}), (["a", 2, [3]], {"weight": 4}), (["a"], {"levels": [1]})],
)
def test_arguments_are_taken_as_by_a_dataclass(kind, values, named):
    ours, theirs = kind(*values, **named), TWIN(*values, **named)
    assert asdict(ours) == asdict(theirs)
    assert asdict(replace(ours, weight=9)) == asdict(replace(theirs, weight=9))


@pytest.mark.parametrize("kind", [TWIN, *KINDS])
@pytest.mark.parametrize(
    ("values", "named"),
    [([], {}), (["a"], {"name": "b"}), (["a"], {"wieght": 1}), (["a", 2, [3], 4], {})],
)
def test_missing_repeated_and_unknown_arguments_are_refused(kind, values, named):
    with pytest.raises(TypeError):
        kind(*values, **named)


@pytest.mark.parametrize("kind", KINDS)
def test_each_gets_its_own_list(kind):
    assert kind("a").levels is not kind("a").levels


def test_only_a_mutable_record_can_be_changed():
    *frozen, mutable = (kind("a") for kind in KINDS)
    mutable.name = "b"
    assert mutable.name == "b"
    for own in frozen:
        with pytest.raises(FrozenInstanceError):
            own.name = "b"


def test_only_values_are_compared_by_their_fields():
    assert {Cut(1), Cut(1), pickle.loads(pickle.dumps(Cut(1))), Cut(2)} == {Cut(1), Cut(2)}
    assert Cut(1) != Cut(2)
    assert repr(Cut(1)) == "Cut(value=1)"
    assert defined_by(value_record)("a") != defined_by(value_record)("a")
    assert KINDS[0]("a") != KINDS[0]("a")
