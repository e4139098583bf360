"""Decide what each column is: the label, a metric, or something that must stay out of a model."""

import re

import numpy as np
import pandas as pd

from sdpkit.errors import DataError, did_you_mean

MISSING = ["", "?", "NA", "NaN"]
BUG_WORDS = {"bug", "bugs", "buggy", "defect", "defects", "defective", "fault", "faults", "faulty"}
FILLERS = {"is", "has", "count", "num", "number", "of"}
LABEL_NAMES = {"realbug", "post", "problems", "label", "target", "class"}
HISTORY_WORDS = {"until", "prior", "previous", "halstead"}
IDENTIFIERS = {"", "index", "name", "version", "release", "transactionid", "commitdate"}
POSITIONS = {"line", "column", "endline", "endcolumn"}
DEFECTIVE = {"true", "yes", "y", "buggy", "defective", "faulty"}
CLEAN = {"false", "no", "n", "clean"}
_BUG_WORD = re.compile(f"(?<!de)({'|'.join(sorted(BUG_WORDS, key=len, reverse=True))})")


def words(name: str) -> list[str]:
    """Split a header at punctuation, at camel case and around a bug word.

    >>> words("numberOfBugsFoundUntil:")
    ['number', 'of', 'bugs', 'found', 'until']
    >>> words("NUMDEFECTS"), words("debug_defaults")
    (['num', 'defects'], ['debug', 'defaults'])
    """
    parts = " ".join(re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[^\W_A-Z]+", name)).lower()
    return _BUG_WORD.sub(r" \g<0> ", parts).split()


def find_label(table: pd.DataFrame, label: str | None) -> tuple[str, np.ndarray]:
    """Return the label column's name, chosen by name and never by position, and its 0/1 values."""
    names = [name for name in table if name == label or (label is None and _may_label(table, name))]
    if not names:
        hint = f"no column is named {label!r}.{did_you_mean(label, table)}" if label else ""
        raise DataError(hint or "no column looks like a label; name one with label=")
    readings = [_defective(table[name]) for name in names]
    if any((reading != readings[0]).any() for reading in readings):
        raise DataError(f"the columns {names} disagree on what is defective; name one with label=")
    flag_first = min(
        names, key=lambda name: (pd.to_numeric(table[name], errors="coerce") > 1).any()
    )
    return flag_first, readings[0].astype(np.int64)


def find_metrics(table: pd.DataFrame, label: str | None) -> tuple[pd.DataFrame, dict[str, str]]:
    """Return the metrics as float64, and why each other column was set aside."""
    metrics, set_aside = {}, {}
    for name in table.columns.drop(label, errors="ignore"):
        if _is_identifier(name):
            set_aside[name] = "identifier"
        elif _may_label(table, name) or _is_bug_derived(name):
            set_aside[name] = "derived from the defects"
        elif (values := _numbers(table[name])) is None:
            set_aside[name] = "text"
        else:
            metrics[name] = values
    if not metrics:
        raise DataError("no column holds a metric")
    return pd.DataFrame(metrics), set_aside


def _may_label(table: pd.DataFrame, name: str) -> bool:
    parts = words(name)
    if parts == ["class"]:
        return table[name].nunique() <= 2 or _numbers(table[name]) is not None
    core = set(parts) - FILLERS
    return "".join(parts) in LABEL_NAMES or (len(core) == 1 and core <= BUG_WORDS)


def _is_bug_derived(name: str) -> bool:
    parts = set(words(name))
    return parts == {"pre"} or bool(parts & BUG_WORDS and not parts & HISTORY_WORDS)


def _is_identifier(name: str) -> bool:
    parts = words(re.sub(r" \(\d+\)$", "", name))  # a repeated header is numbered
    return (
        "".join(parts) in IDENTIFIERS | POSITIONS
        or parts[-1] in {"id", "date"}
        or "unnamed" in parts
    )


def _numbers(column: pd.Series) -> np.ndarray | None:
    """Return a column as float64, or None if it is text. Numbers mixed with text are an error."""
    try:
        values = column.to_numpy().astype(np.float64)
    except (ValueError, TypeError):
        text = column.astype(str).str.strip()
        text = text.mask(text.isin(MISSING))
        text = text.str.replace("(?i)^true$", "1", regex=True).replace(
            "(?i)^false$", "0", regex=True
        )
        stray = text[pd.to_numeric(text, errors="coerce").isna() & text.notna()]
        if stray.empty:
            values = text.to_numpy(dtype=object).astype(np.float64)
        elif stray.str.fullmatch(r"[-+\d.,% ]+").all() or len(stray) <= text.count() / 2:
            raise DataError(
                f"the column {column.name!r} holds {stray.iloc[0]!r}, which is not a plain number"
            ) from None
        else:
            return None
    if np.isinf(values).any():
        raise DataError(f"the column {column.name!r} holds an infinite value")
    return values


def _defective(column: pd.Series) -> np.ndarray:
    text = column.astype(str).str.strip()
    if blank := int((text.isin(MISSING) | text.isna()).sum()):
        raise DataError(f"{blank} rows are unlabelled: {column.name!r} is blank there")
    text = text.str.lower()
    if text.isin(DEFECTIVE | CLEAN).all():
        return text.isin(DEFECTIVE).to_numpy()
    counts = pd.to_numeric(text, errors="coerce")
    values = set(counts)
    if values <= {-1, 1} or (counts.min() == 0 and (counts % 1 == 0).all()):
        return (counts > 0).to_numpy()
    raise DataError(
        f"cannot tell which of {sorted(set(text))[:5]} in {column.name!r} is the positive "
        "(defective) class; use counts, 0/1 or yes/no"
    )
