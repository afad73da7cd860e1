"""Options as they are typed in a shell."""

import shlex

from bayestwostep.errors import OptionValue, spelt_out

# Other options with several values repeat.
_COMMA_LISTS = ("classes", "features", "long", "covariates", "include", "housekeeping")


def as_flag(name: str, value: OptionValue) -> str:
    flag = "--" + name.replace("_", "-")
    if value is None or value is True:
        return flag
    values = value if isinstance(value, list) else [str(value)]
    if name in _COMMA_LISTS:
        values = [",".join(values)]
    return " ".join(f"{flag} {shlex.quote(one)}" for one in values)


def with_flags(message: str) -> str:
    return spelt_out(message, as_flag)
