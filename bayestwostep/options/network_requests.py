"""All the options of each command for networks. A docstring here is that command's help."""

from typing import Annotated

from bayestwostep.errors import UsageError, option
from bayestwostep.options import shared
from bayestwostep.options.commands import (
    ClusterOptions,
    DesignOptions,
    SearchOptions,
)
from bayestwostep.options.declarations import comma_list, on_off, repeated, single
from bayestwostep.options.rules import (
    ModelSource,
    Number,
    Options,
    Output,
    OutputFile,
    Switch,
    TableFile,
    TableInput,
    Text,
    Texts,
    WholeNumber,
    model_source,
    statements,
)
from bayestwostep.options.tables import (
    OUTCOME_OPTIONS,
    InputOptions,
    OutputOptions,
)

_OF_A_SEARCH = {"search", "effort", "bootstrap", "require", "forbid"}
STEP_FILES = ("marginals.tsv", "entropies.tsv", "joint.tsv", "pairs.tsv", "decisions.tsv")


class NetworkRequest(Options):
    """Learn a Bayesian network over the features of a table.

    Variables may be continuous, categorical or both. The result is a table of arcs. Only an arc
    that is marked `compelled` has a direction that the data or your prior knowledge determine.
    """

    not_offered = OUTCOME_OPTIONS

    given: InputOptions
    searching: SearchOptions
    design: DesignOptions
    out: OutputOptions
    running: ClusterOptions
    require: TableInput = single(
        "FILE", "A table of arcs that the network must have, with the columns `from` and `to`."
    )
    forbid: TableInput = single(
        "FILE",
        "A table of arcs that the network must not have, with the columns `from` and `to`.",
        more="To forbid an edge altogether, list both directions.",
    )
    tiers: TableInput = single(
        "FILE",
        "A table that orders the variables, with the columns `variable` and `tier` (a number). No "
        "arc may point to a lower tier.",
        more="Variables that are not listed are free.",
    )
    structure: TableInput = single(
        "FILE",
        "Fit and score exactly these arcs, with no search. The table has the columns `from` and "
        "`to`.",
        more="Their directions count as known.",
    )
    covariates: Texts = comma_list(
        "A,B|@FILE",
        "Columns of the sample sheet, such as age or treatment, to add to the network as nodes.",
    )
    interventions: Text = single(
        "COLUMN",
        "The column that lists the variables that an experiment set in each row, such as a gene "
        "that was knocked out.",
        more="Several are separated by commas, and the cell of an observational row is empty.",
    )
    reference: TableInput = single(
        "FILE",
        "Compare the result with these known arcs, by structural Hamming distance (SHD), "
        "precision and recall. The table has the columns `from` and `to`.",
        more="SHD is between the two CPDAGs, or between the skeletons if the reference has "
        "cycles. Precision and recall count edges in either direction.",
    )
    test: TableInput = single(
        "FILE",
        "Report the network's mean log-likelihood on this held-out table.",
        more="It is in nats per row. Compare only networks that have the same {scale}.",
    )
    around: Texts = repeated(
        "NODE",
        "Plot only this node and its Markov blanket: its parents, its children and their other "
        "parents.",
    )
    # Its least value keeps a probability from rounding to 0.
    prior_rows: Annotated[float | None, Number(1e-9, 1e9)] = single(
        "A",
        "The equivalent sample size of the prior that smooths the model's probability tables.",
        unset="1",
    )
    plot: OutputFile = single(
        "FILE",
        "Draw the network, as .svg, .png, .pdf or .dot.",
        more="All but .dot need the `plot` extra.",
    )
    graphml: Annotated[str | None, Output((".graphml",))] = single(
        "FILE", "Write the network as GraphML, for Cytoscape."
    )
    model: OutputFile = single(
        "FILE",
        "Fit the network's parameters and save it as .json or .bif, for query, predict and "
        "simulate.",
    )
    steps: Annotated[str | None, Output(files=STEP_FILES)] = single(
        "DIR",
        "Write the intermediate tables, such as entropies and mutual information, to this folder.",
        more="They are `marginals.tsv`, `entropies.tsv`, `joint.tsv`, `pairs.tsv` (by falling "
        "mutual information) and, with {search=mi-mdl}, `decisions.tsv` (the three "
        "description lengths of each pair, and which were kept).",
    )
    ties: TableFile = single(
        "FILE",
        "Write all the networks that tie for the best score under {search=mi-mdl}.",
        more="The columns are `network from to`.",
    )
    strengths: TableFile = single(
        "FILE",
        "Write the strength of every edge that any bootstrap network had, whatever the threshold.",
    )
    comparison: TableFile = single(
        "FILE",
        "Write the network's description length (MDL), and the metrics of {reference} and {test}.",
    )

    def check_together(self) -> None:
        self.given.read.refuse(
            ("outcome", "time"), f"is for panels; {option('covariates')} adds a node"
        )
        for name, needed, is_met in (
            ("strengths", option("bootstrap"), self.searching.bootstrap),
            ("ties", option("search", "mi-mdl"), self.searching.search == "mi-mdl"),
            (
                "comparison",
                f"{option('reference')} or {option('test')}",
                self.reference or self.test or self.structure,
            ),
            ("prior_rows", option("model"), self.model or self.test),
            ("around", option("plot"), self.plot),
        ):
            if getattr(self, name) and not is_met:
                raise UsageError(f"{option(name)} needs {needed}.")
        searching = {*self.specified(), *self.searching.specified()} & _OF_A_SEARCH
        if self.structure and searching:
            raise UsageError(
                f"{option('structure')} fixes the arcs, so it cannot go with "
                f"{option(min(searching))}."
            )
        if self.model and not self.model.lower().removesuffix(".gz").endswith((".json", ".bif")):
            raise UsageError(f"{option('model', self.model)}: the name must end in .json or .bif.")


class QueryRequest(Options):
    """Compute probabilities or causal effects from a saved Bayesian network.

    Use {given} for what was observed, and {do} for an intervention. With {versus} too, the result
    is the effect of one setting against the other.
    """

    out: OutputOptions
    model: Annotated[ModelSource, model_source] = shared.saved_network()
    target: Texts = repeated(
        "NODE",
        "The node to report.",
        unset="every node that is not given",
        more="A continuous node is reported by its bins.",
    )
    given: Annotated[tuple[str, ...], statements] = repeated(
        "NODE=STATE",
        "Evidence: a state that was observed. A continuous or binned node takes a number, or the "
        "label of a bin.",
        in_python='A dict works too, such as `{"smoker": "yes", "age": 63}`.',
    )
    do: Annotated[tuple[str, ...], statements] = repeated(
        "NODE=STATE",
        "An intervention: set the node to this state, as an experiment would.",
        more="The node loses its parents. A warning names each arc of unknown direction that the "
        "answer rests on.",
        in_python="A dict works too.",
    )
    versus: Annotated[tuple[str, ...], statements] = repeated(
        "NODE=STATE",
        "Estimate the causal effect of {do} against this other setting, with a 95% interval.",
        in_python="A dict works too.",
    )
    seed: Annotated[int, WholeNumber(0)] = shared.seed(default=0)
    joint: Switch = on_off("Report the probability of each combination of the targets' states.")
    most_probable: Switch = on_off(
        "Report only the most probable combination of the targets' states."
    )
    blanket: Switch = on_off("List each target's Markov blanket, in place of probabilities.")

    def check_together(self) -> None:
        if self.blanket and (self.given or self.do):
            stated = option("given" if self.given else "do")
            raise UsageError(
                f"{option('blanket')} does not depend on evidence. Leave out {stated}."
            )
        kinds = sorted(self.specified().keys() & {"blanket", "joint", "most_probable", "versus"})
        if len(kinds) > 1:
            raise UsageError(f"{option(kinds[0])} and {option(kinds[1])} cannot go together.")


class SimulateRequest(Options):
    """Draw synthetic samples from a saved Bayesian network.

    The result has a row for each sample, and a column for each node.
    """

    out: OutputOptions
    model: Annotated[ModelSource, model_source] = shared.saved_network()
    rows: Annotated[int, WholeNumber(1)] = single(
        "N", "The number of samples to draw.", default=1000
    )
    seed: Annotated[int, WholeNumber(0)] = shared.seed(default=0)
