"""Open a saved model of either kind, from a path or from its document."""

from typing import TYPE_CHECKING

from bayestwostep.errors import DataError, errors_at
from bayestwostep.io.stored import networks as network_files
from bayestwostep.io.stored.documents import as_document, read_document
from bayestwostep.networks.model import Network
from bayestwostep.options.rules import ModelSource

if TYPE_CHECKING:
    from bayestwostep.panels.panel import Panel


def load_model(source: ModelSource) -> "Panel | Network":
    if isinstance(source, str) and network_files.is_bif(source):
        return network_files.read_bif(source)
    content = read_document(source) if isinstance(source, str) else source
    with errors_at(name_of(source)):
        document = as_document(content)
        if document["format"] == network_files.FORMAT:
            return network_files.network_from_document(document)
        from bayestwostep.io.stored.panels import panel_from_document

        return panel_from_document(document)


def load_network(source: ModelSource) -> Network:
    if not isinstance(network := load_model(source), Network):
        raise DataError(f"{name_of(source)}: this is not a network. Save one with learn-structure.")
    return network


def load_panel(source: ModelSource) -> "Panel":
    if isinstance(panel := load_model(source), Network):
        raise DataError(f"{name_of(source)}: this is not a panel. Save one with hnb-select.")
    return panel


def name_of(source: ModelSource) -> str:
    return source if isinstance(source, str) else "the model"
