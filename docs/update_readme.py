"""Write the README's table of results from the committed run, so that code writes its sentences.

python docs/update_readme.py
"""

import re
from pathlib import Path

from sdpkit._output.pages import TEMPLATES, Page, read_pages

ROOT = Path(__file__).parents[1]
WORDS = TEMPLATES.get_template("words.html").module
BLOCK = re.compile(r"(?s)(?<=<!-- results -->\n).*(?=<!-- end of results -->)")


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def row(page: Page) -> str:
    run, headline = page["run"], page["headline"]
    link = f"[{run['title']}](figures/{page['path'].name}/notebook.ipynb)"
    claim = f"**{link}.** {page['main'][0]['statement']}"
    claim += f"<br>*Did we get its numbers?* {run['note']} {WORDS.agreement(run['agreement'])}"
    numbers = [f"*{headline['label']}*"]
    numbers += [f"{capital(headline['source'])}: {headline['printed']}"] * bool(headline["printed"])
    for each in page["rows"]:
        spread = f" ({' to '.join(each['spread'])})" * bool(each["spread"])
        verdict = f", **{each['judged']['verdict']}**" if each["judged"] else ""
        numbers.append(f"{capital(each['label'])}: {each['value']}{spread}{verdict}")
    others = page["others"]
    under = ", leak-free" * (others[0]["protocol"] == "leak-free")
    why = f"{headline['why']}<br>Its other claims{under}: "
    why += f"{WORDS.tally(others)}."
    new = [
        f"{capital(c['protocol'].replace('-', ' '))}: {c['verdict']}" for _, c in page["new_data"]
    ]
    cells = claim, "<br>".join(numbers), why, "<br>".join(new) or "Not tried."
    return f"| {' | '.join(cells)} |".replace("  ", " ")


def results() -> str:
    pages = {page["path"].name: page for page in read_pages(ROOT / "figures")}
    lines = ["| The paper's main claim | Does it stand? | Why | On new data |", "|---|---|---|---|"]
    lines += [row(page) for page in pages.values() if page["run"]["citation"]]
    lines += ["", "What to use, by the [leaderboard](figures/leaderboard/notebook.ipynb):", ""]
    lines += [f"- {line}" for line in pages["leaderboard"]["headline"]["why"].splitlines()]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    readme = ROOT / "README.md"
    readme.write_text(BLOCK.sub(lambda _: results(), readme.read_text("utf-8")), "utf-8")
