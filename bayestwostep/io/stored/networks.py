"""Saved networks: a versioned JSON document, or BIF."""

import sys
from collections.abc import Mapping
from dataclasses import asdict, replace
from typing import Any

from bayestwostep.counting.scales import Scale
from bayestwostep.data.features import Alleles
from bayestwostep.errors import DataError
from bayestwostep.io.output import text_output
from bayestwostep.io.source import naming_errors, open_source
from bayestwostep.io.stored.documents import checked_array, expect, write_document
from bayestwostep.io.stored.families import (
    family_document,
    family_from_document,
    with_version_2_families,
)
from bayestwostep.networks.graphs import members, set_of
from bayestwostep.networks.margins import Margin
from bayestwostep.networks.model import Network, build_network, checked_graph, network_of
from bayestwostep.networks.variables import Variable
from bayestwostep.options.steps import SelectOptions

FORMAT, VERSION = "bayestwostep-network", 3


def is_bif(path: str) -> bool:
    return path.lower().removesuffix(".gz").endswith(".bif")


def save_network(network: Network, path: str) -> None:
    if not is_bif(path):
        write_document(network_document(network), path)
        return
    from bayestwostep.io.stored.bif import bif_lines

    with text_output(path) as file:
        file.writelines(line.encode() for line in bif_lines(network))


def read_bif(path: str) -> Network:
    from bayestwostep.io.stored.bif import parse_bif

    with open_source(path) as source, naming_errors(path):
        return parse_bif(source.stream().read().decode("utf-8-sig"))


def network_document(network: Network) -> dict[str, Any]:
    """The network as JSON values. One of categories alone keeps the layout of version 1."""
    names = network.names
    nodes: list[dict[str, Any]] = [
        {
            "name": variable.name,
            "states": list(variable.states),
            **({} if variable.cuts is None else {"cuts": list(variable.cuts)}),
            **({} if variable.alleles is None else {"alleles": list(variable.alleles)}),
            "parents": [names[parent] for parent in members(parents)],
            **family_document(family, names),
        }
        for variable, parents, family in zip(
            network.variables, network.graph, network.families, strict=True
        )
    ]
    for node, parents in zip(nodes, network.compelled or ()):
        node["compelled"] = [names[parent] for parent in members(parents)]
    for node, variable in zip(nodes, network.variables):
        if variable.scale:
            node["scale"] = {
                name: list(part) if isinstance(part, tuple) else part
                for name, part in asdict(variable.scale).items()
            }
    design = _design_document(network)
    # Earlier releases would pass over the design, and apply the model to raw values.
    version = 1 if network.tables and not (network.lags or network.preparation) else VERSION
    return {"format": FORMAT, "version": version, **design, "nodes": nodes}


def _design_document(network: Network) -> dict[str, object]:
    from bayestwostep.io.stored.preparations import preparation_to_json
    from bayestwostep.preparation.depth import CountsPerMillion

    design: dict[str, object] = {}
    if network.batches:
        design["batches"] = list(network.batches)
    if network.lags:
        design["lags"] = asdict(network.lags)
    if preparation := network.preparation:
        scalings = preparation.of_kind(CountsPerMillion)
        design["per_sample"] = scalings[0].asked_as if scalings else None
        design |= preparation_to_json(preparation, network.names)
    return design


def _with_design(network: Network, document: Mapping[str, Any]) -> Network:
    network = replace(network, batches=tuple(map(str, _list(document.get("batches", [])))))
    if "lags" in document:
        from bayestwostep.preparation.lags import Lags

        lags = Lags(**document["lags"])
        expect(isinstance(lags.time, str) and isinstance(lags.group, str | None), "lags")
        network = replace(network, lags=lags)
    if "preparation" in document:
        from bayestwostep.io.stored.preparations import preparation_from_json

        expect(document["per_sample"] in ("auto", "total", None), "per_sample")
        options = SelectOptions(per_sample=document["per_sample"])
        preparation = preparation_from_json(document, options, network.names)
        network = replace(network, preparation=preparation)
    return network


def network_from_document(document: Mapping[str, Any]) -> Network:
    """The network in a document that has a `format` and a `version`."""
    if document["format"] != FORMAT:
        raise DataError("this is not a network. Save one with learn-structure.")
    if document["version"] not in range(1, VERSION + 1):
        raise DataError(f"it has network format {document['version']!r}. Upgrade bayestwostep.")
    try:
        nodes = document["nodes"]
        variables = [
            Variable(
                node["name"],
                tuple(_list(node["states"])),
                tuple(map(float, _list(node["cuts"]))) if "cuts" in node else None,
                Alleles(*_list(node["alleles"])) if "alleles" in node else None,
                _scale(node["scale"]) if "scale" in node else None,
            )
            for node in nodes
        ]
        parents = [_list(node["parents"]) for node in nodes]
        if document["version"] < VERSION and any(variable.scale for variable in variables):
            tables = [node["probabilities"] for node in nodes]
            network = with_version_2_families(build_network(variables, parents, tables), nodes)
        else:
            numbered = checked_graph(variables, parents)
            families = [
                family_from_document(node, variables, child, numbered[child])
                for child, node in enumerate(nodes)
            ]
            network = network_of(variables, [set_of(listed) for listed in numbered], families)
        return _with_design(replace(network, compelled=_compelled(nodes, network)), document)
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
        cause = (
            f"it has no {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        )
        raise DataError(f"the model is damaged: {cause}. Save it again.") from None


def _scale(saved: Mapping[str, Any]) -> Scale:
    values, scores = (tuple(map(float, _list(saved[part]))) for part in ("values", "scores"))
    checked_array(scores, (len(values),), "scores")
    if "counts" not in saved:
        return Scale(values, scores)
    counts = tuple(map(int, _list(saved["counts"])))
    fits = len(counts) == 2 * len(values) - 1 and min(counts) >= 0 and min(counts[::2]) > 0
    expect(fits and sum(counts) <= sys.maxsize, "counts")
    spread = None if saved.get("spread") is None else float(saved["spread"])
    expect(spread is None or 0 < spread <= sys.float_info.max, "spread")
    return Margin(values, scores, counts, bool(saved["is_whole"]), spread)


def _compelled(nodes: list[Any], network: Network) -> list[int] | None:
    if not all("compelled" in node for node in nodes):
        return None
    numbers = {name: number for number, name in enumerate(network.names)}
    return [set_of(numbers[name] for name in _list(node["compelled"])) for node in nodes]


def _list(value: object) -> list[Any]:
    if not isinstance(value, list):
        raise TypeError
    return value
