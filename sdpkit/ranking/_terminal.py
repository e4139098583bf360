"""What `sdpkit rank` prints: the top of the list, and how far to trust it."""

from typing import Any

import pandas as pd

from sdpkit._output.text import map_text, number

FEW = 10  # modules of a class, below which an estimate is called rough


def summary(ranking: pd.DataFrame, top: int, unit: str | None) -> str:
    """Describe a result of `rank`, whose budget was in `unit`, showing its first `top` rows."""
    flagged = ranking[ranking["flagged"]]
    extent = f"{len(flagged):,} of {len(ranking):,} modules"
    if total := ranking["size"].sum():
        extent += f", with {flagged['size'].sum() / total:.0%} of the lines"
    why = "within the budget" if unit else "clearly riskier than average"
    parts = [
        [printable(note) for note in ranking.attrs["notes"]],
        [
            _table(ranking.head(top)),
            f"Flagged as {why}: {extent}.",
        ],
        _trust(ranking.attrs["trust"], unit),
    ]
    return "\n\n".join("\n".join(part) for part in parts)


def _table(rows: pd.DataFrame) -> str:
    rows = map_text(rows, printable)
    columns = {
        "rank": rows["rank"].astype(str),
        "module": rows["module"],
        "score": rows["score"].map("{:#.3g}".format),
        "flag": rows["flagged"].map({True: "yes", False: "no"}),
        "total size": rows["cumulative_size"].dropna().map("{:,.10g}".format),
        "reasons": rows["reasons"],
    }
    padded = []
    for head, cells in columns.items():
        if len(cells):
            texts, pad = [head, *cells], str.ljust if head in ("module", "reasons") else str.rjust
            padded.append([pad(text, max(map(len, texts))) for text in texts])
    return "\n".join("  ".join(line).rstrip() for line in zip(*padded, strict=True))


def _trust(trust: dict[str, Any], unit: str | None) -> list[str]:
    if not trust["measures"]:
        return [f"How far to trust it is unknown: {trust['basis']}."]
    table = pd.DataFrame(trust["measures"]).T
    lines = [
        f"How far to trust it, from {printable(trust['basis'])}:",
        table.map(number, digits=2).to_string(),
    ]
    suffix = {None: "auc", "modules": "modules", "lines": "loc"}[unit]
    for name in table.columns[table.columns.str.endswith(suffix)]:
        others = table[name].drop("sdpkit")
        lead = table.loc["sdpkit", name] - others.max()
        verdict = "about as good as" if abs(lead) < 0.01 else "ahead of" if lead > 0 else "behind"
        advice = "" if lead >= 0.01 else " That simple order would serve you as well."
        lines.append(f"On {name}, this order was {verdict} {others.idxmax()}.{advice}")
    if trust["optimistic"]:
        lines.append(
            "This is optimistic: a later release is harder to predict. "
            "Give two earlier releases for a fairer estimate."
        )
    if min(trust["defective"], trust["clean"]) < FEW:
        lines.append(
            f"It is rough: it rests on {trust['defective']:,} defective and "
            f"{trust['clean']:,} clean modules."
        )
    return lines


def printable(text: str) -> str:
    """Keep a name from breaking its line or steering the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)
