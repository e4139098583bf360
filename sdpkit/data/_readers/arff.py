"""Weka's ARFF format. scipy's reader has no strings or sparse rows, and drops surplus fields."""

import re
from dataclasses import replace

from sdpkit.data._readers.delimited import read_regular
from sdpkit.data._readers.table import Header, Row, Table, from_rows, numbered
from sdpkit.errors import DataError

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.IGNORECASE)
_TOKEN = re.compile(rf"{_QUOTED}|%.*|[,{{}}]|[^\s,{{}}%]+")
_NUMERIC = ("numeric", "real", "integer")


def read_arff(text: str) -> Table:
    start = re.search(r"^[ \t]*@data\b.*(\n[ \t]*(%.*)?$)*\n?", text, re.IGNORECASE | re.MULTILINE)
    if not start:
        raise DataError("it has no @data line, so it has no data rows")
    declarations = text[: start.end()].removesuffix("\n").split("\n")
    names, omitted, dates = [], [], []
    for line, declaration in enumerate(map(str.strip, declarations[:-1]), 1):
        if not declaration.lower().startswith("@attribute"):
            continue
        match = _ATTRIBUTE.match(declaration)
        kind = match[2].lower() if match else ""
        if not (match and kind.startswith(("{", "string", "date", *_NUMERIC))):
            raise DataError(f"line {line} is no numeric, nominal, string or date attribute")
        names.append(_unquote(match[1]))
        dates.append(kind.startswith("date"))
        if kind.startswith("{"):
            omitted.append(_fields([t for t in _tokens(match[2]) if t not in "{}"])[0])
        else:
            omitted.append("0" if kind.startswith(_NUMERIC) else "")
    if not names:
        raise DataError("it has no @attribute line")
    header, body = Header(names, len(declarations)), text[start.end() :]
    plain = not any(mark in body for mark in "'\"%{")
    table = (plain and read_regular(text, header, ",")) or from_rows(
        header,
        [
            Row(line, _sparse(tokens, omitted, line) if tokens[0] == "{" else _fields(tokens))
            for line, tokens in enumerate(map(_tokens, body.split("\n")), header.end + 1)
            if tokens
        ],
        separator=",",
    )
    dated = [name for name, date in zip(numbered(names), dates, strict=True) if date]
    return replace(table, identifiers=dated)


def _tokens(line: str) -> list[str]:
    tokens = _TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquote(token: str) -> str:
    if len(token) < 2 or token[0] not in "'\"" or token[0] != token[-1]:
        return token
    escapes = {"n": "\n", "r": "\r", "t": "\t"}
    return re.sub(r"\\(.)", lambda match: escapes.get(match[1], match[1]), token[1:-1]).strip()


def _fields(tokens: list[str]) -> list[str]:
    """Return a row's values. They are separated by commas or, if there are none, by spaces."""
    if "," not in tokens:
        return [*map(_unquote, tokens)] or [""]
    fields = [""]
    for token in tokens:
        if token == ",":
            fields.append("")
        else:
            fields[-1] = f"{fields[-1]} {_unquote(token)}".lstrip()
    return fields


def _sparse(tokens: list[str], omitted: list[str], line: int) -> list[str]:
    items = [token for token in tokens[1:-1] if token != ","]
    given = dict(zip(items[::2], items[1::2], strict=False))
    known = all(re.fullmatch("[0-9]{1,9}", at) and int(at) < len(omitted) for at in given)
    if tokens[-1] != "}" or 2 * len(given) != len(items) or not known:
        raise DataError(f"line {line} is not a sparse row of {len(omitted)} attributes")
    fields = list(omitted)
    for at, value in given.items():
        fields[int(at)] = _unquote(value)
    return fields
