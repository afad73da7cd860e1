"""How a saved panel is applied."""

from dataclasses import dataclass

from bayestwostep.errors import option
from bayestwostep.options.rules import Duration, Options, Share, Switch, TableFile, Text


@dataclass(frozen=True, kw_only=True)
class PanelUse(Options):
    call_all: Switch = False
    rescale: Switch = False
    batch: Text = None
    prevalence: Share = None
    positive: Text = None
    horizon: Duration = None
    explain: TableFile = None

    def check_together(self) -> None:
        if self.prevalence is None:
            self.refuse(["positive"], f"needs {option('prevalence')}")
