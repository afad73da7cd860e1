"""The Bayesian Interchange Format, in the dialect that bnlearn, pgmpy and pyAgrum all read.

BIF names are bare words. Any other name is written as a word that resembles it, and kept exactly
in a `property bayestwostep` line, which other tools pass over and our reader restores.
"""

import itertools
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import replace
from urllib.parse import quote, unquote

import numpy as np

from bayestwostep.arrays import Floats
from bayestwostep.data.features import Alleles
from bayestwostep.errors import DataError
from bayestwostep.networks.graphs import members
from bayestwostep.networks.model import MOST_PROBABILITIES, Network, build_network
from bayestwostep.networks.variables import Variable

_KEYWORDS = {
    "network",
    "variable",
    "probability",
    "property",
    "type",
    "discrete",
    "default",
    "table",
}
_SPELT_OUT = {"<=": "le_", ">=": "ge_", "<": "lt_", ">": "gt_", "+": "plus"}
_NAME = re.compile(r"[A-Za-z_]\w*", re.A)  # bnlearn cuts a name at a dot
_STATE = re.compile(r"[A-Za-z_][\w.-]*|0|[1-9]\d{0,8}|\d+[A-DF-Za-df-z_][\w.-]*", re.A)
_TABLE_WORD = re.compile(r"(table|default)(?=[\d.eE+-]|$)")  # pgmpy takes these for numbers to come
_PADDING = "never_observed"  # pyAgrum and bnlearn refuse a variable that has one state

# Quoted text may hold anything, so it is matched too: a name to be kept, a property to be dropped.
_IGNORED = re.compile(
    r'(?P<kept>property\s+bayestwostep[^;]*;|"[^"\n]*")|\bproperty\s(?:"[^"\n]*"|[^;{}])*+;'
    r"|(?:^|(?<=[\s;{}(),]))(?://[^\n]*|/\*.*?(?:\*/|\Z))",
    re.S,
)
_BLOCK = re.compile(r"\s*(network|variable|probability)\b([^{}]*)\{((?:[^{}]++|\{[^{}]*+\})*+)\}")
_STATES = re.compile(r"type\s+discrete\s*\[\s*\d+\s*\]\s*\{([^}]*)\}")
_EXACT = re.compile(r"property\s+bayestwostep\s*=\s*([^\s;]+)")


def _is_word(text: str, valid: re.Pattern[str]) -> bool:
    return bool(valid.fullmatch(text)) and text not in _KEYWORDS and not _TABLE_WORD.search(text)


def _words(texts: Sequence[str], valid: re.Pattern[str]) -> list[str]:
    """A distinct BIF word for each text. A text that is one already stays as it is."""
    words = {text: text for text in texts if _is_word(text, valid)}
    taken = set(words)
    for text in (text for text in texts if text not in words):
        stem = re.sub(r"^\((.+),(.+)\]$", r"from_\1_to_\2", text)
        stem = re.sub("<=|>=|[<>+]", lambda found: _SPELT_OUT[found[0]], stem)
        stem = unicodedata.normalize("NFKD", stem).encode("ascii", "ignore").decode()
        stem = re.sub(r"[^\w.-]+" if valid is _STATE else r"\W+", "_", stem).strip("_")
        stem = (
            stem
            if _is_word(stem, valid)
            else "_" + _TABLE_WORD.sub(lambda word: word[0].upper(), stem)
        )
        numbered = (f"{stem}_{number}" for number in itertools.count(2))
        free = (word for word in itertools.chain([stem], numbered) if word not in taken)
        words[text] = next(free)
        taken.add(words[text])
    return [words[text] for text in texts]


def bif_lines(network: Network) -> Iterator[str]:
    """The network as BIF."""
    names = _words(network.names, _NAME)
    states = [_words(variable.states, _STATE) for variable in network.variables]
    yield "network bayestwostep {\n}\n"
    for variable, name, words in zip(network.variables, names, states, strict=True):
        if len(words) == 1:
            words.append(f"{_PADDING}_" if _PADDING in words else _PADDING)
        yield f"variable {name} {{\n  type discrete [ {len(words)} ] {{ {', '.join(words)} }};\n"
        if Variable(name, tuple(words)) != replace(variable, scale=None):
            fields = [variable.name, variable.states, variable.cuts, *(variable.alleles or ())]
            exact = json.dumps(fields, separators=(",", ":"))
            yield f'  property bayestwostep = "{quote(exact, safe="")}" ;\n'
        yield "}\n"
    for child, table in enumerate(network.tables):
        parents = members(network.graph[child])
        given = " | " + ", ".join(names[parent] for parent in parents) if parents else ""
        yield f"probability ( {names[child]}{given} ) {{\n"
        padded = np.broadcast_to(table, [*(len(states[p]) for p in parents), table.shape[-1]])
        configurations = itertools.product(*(states[parent] for parent in parents))
        for words_of_parents, row in zip(configurations, padded.reshape(-1, table.shape[-1])):
            head = f"({', '.join(words_of_parents)})" if parents else "table"
            values = row.tolist() if len(row) > 1 else [*row.tolist(), 0.0]  # for the padding
            yield f"  {head} {', '.join(map(repr, values))};\n"
        yield "}\n"


def parse_bif(text: str) -> Network:
    """The network in a BIF file."""
    text = _IGNORED.sub(lambda found: found["kept"] or " ", text).rstrip()
    states: dict[str, list[str]] = {}
    variables: dict[str, Variable] = {}
    families: dict[str, tuple[list[str], str]] = {}
    place, position = "its start", 0
    try:
        while position < len(text):
            if not (block := _BLOCK.match(text, position)):
                line = text.count("\n", 0, len(text) - len(text[position:].lstrip())) + 1
                raise DataError(f"line {line}: this is neither a JSON model nor a block of BIF.")
            position, (kind, head, body) = block.end(), block.groups()
            place = f"{kind} {head.strip()[:60]}"
            if kind == "variable":
                (name,) = _items(head)
                states[name] = _items(_STATES.findall(body)[0])
                variables[name] = _restored(name, states[name], body)
            elif kind == "probability":
                child, *parents = _items(head.strip()[1:-1].replace("|", ","))
                families[child] = parents, body
        tables = []
        for name in states:
            place = f"the probabilities of {name}"
            parents, body = families[name]
            table = _table(body, [states[parent] for parent in parents], len(states[name]))
            unpadded = tuple(slice(len(variables[v].states)) for v in (*parents, name))
            tables.append(table[unpadded].reshape(-1, len(variables[name].states)))
        parent_names = [[variables[p].name for p in families[name][0]] for name in states]
        return build_network(list(variables.values()), parent_names, tables)
    except (ValueError, LookupError, TypeError):
        raise DataError(f"its BIF is damaged or incomplete at {place}. Save it again.") from None


def _items(text: str) -> list[str]:
    """Words that commas or spaces separate, and that may be quoted."""
    return [quoted or bare for quoted, bare in re.findall(r'"([^"]+)"|([^\s,]+)', text)]


def _restored(name: str, states: list[str], body: str) -> Variable:
    if not (exact := _EXACT.search(body)):
        return Variable(name, tuple(states))
    name, states, cuts, *alleles = json.loads(unquote(exact[1].strip('"')))
    cuts = None if cuts is None else tuple(map(float, cuts))
    return Variable(name, tuple(states), cuts, Alleles(*alleles) if alleles else None)


def _table(body: str, parent_states: list[list[str]], states: int) -> Floats:
    shape = [*map(len, parent_states), states]
    if math.prod(shape) > MOST_PROBABILITIES:
        raise DataError(f"a table has more than {MOST_PROBABILITIES:,} cells, which is the limit.")
    table, default = np.full(shape, np.nan), np.full(states, np.nan)
    for entry in map(str.strip, body.split(";")):
        if entry.startswith("table"):  # here the child varies slowest
            values = np.array(_items(entry.removeprefix("table")), float)
            table = np.moveaxis(values.reshape(states, *shape[:-1]), 0, -1)
        elif entry.startswith("default"):
            default = np.array(_items(entry.removeprefix("default")), float).reshape(states)
        elif entry.startswith("("):
            given, numbers = entry[1:].rsplit(")", 1)
            row = tuple(s.index(word) for s, word in zip(parent_states, _items(given), strict=True))
            table[row] = np.array(_items(numbers), float).reshape(states)
    return np.where(np.isnan(table), default, table)
