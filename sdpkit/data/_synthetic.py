"""Seeded, invented projects with the twenty metrics of the Jureczko sets.

Each class has hidden traits (size, coupling, inheritance, complexity and a risk that no metric
shows). The metrics and the bug counts are noisy functions of them, which makes the tables skewed,
correlated, tied and imbalanced. A new release changes the traits a little, replaces and adds
classes, and shifts how much each trait matters.
"""

import numpy as np
import pandas as pd

# Modules in the first release, and their expected defect rate.
PROJECTS = {
    "alder": (220, 0.22),
    "birch": (340, 0.14),
    "cedar": (70, 0.30),
    "elm": (160, 0.62),
    "hazel": (280, 0.09),
    "larch": (130, 0.36),
}
NAMES = [f"synthetic/{project}-{number}" for project in PROJECTS for number in (1, 2)]
DEMO_DATASETS = [f"synthetic/{project}-1" for project in PROJECTS]
DEMO_PAIRS = [[f"synthetic/{project}-1", f"synthetic/{project}-2"] for project in PROJECTS]


def release(name: str) -> pd.DataFrame:
    """Return the table of one of `NAMES`."""
    project, number = name.removeprefix("synthetic/").split("-")
    modules, defect_rate = PROJECTS[project]
    seed = list(PROJECTS).index(project)
    table = make_releases(modules, defect_rate=defect_rate, seed=seed)[int(number) - 1]
    return table.assign(name=f"{project}." + table["name"])  # projects share no module


def make_releases(
    modules: int = 200, *, releases: int = 2, defect_rate: float = 0.2, seed: int = 0
) -> list[pd.DataFrame]:
    """Return successive releases of one project, each with `name`, 20 metrics and `bug`."""
    if modules < 1 or not 0 < defect_rate < 1:
        raise ValueError("modules must be positive and defect_rate between 0 and 1")
    rng = np.random.default_rng(seed)
    traits = rng.normal(size=(modules, 5))
    effects = np.array([0.75, 0.35, 0.0, 0.3, 0.7])
    ids = np.arange(modules)
    tables = []
    for _ in range(releases):
        effects = effects + rng.normal(0, 0.15, 5)
        table = pd.DataFrame({"name": [f"app.Class{i}" for i in ids], **_metrics(traits, rng)})
        tables.append(table.assign(bug=_bugs(traits @ effects, defect_rate, rng)))
        kept = rng.random(len(ids)) < 0.9
        added = 1 + len(ids) // 4
        drifted = traits[kept] + rng.normal([0.1, 0.1, 0, 0, 0], 0.25, (kept.sum(), 5))
        traits = np.vstack([drifted, rng.normal(size=(added, 5))])
        ids = np.r_[ids[kept], ids.max() + 1 + np.arange(added)]
        defect_rate **= rng.uniform(0.8, 1.25)
    return tables


def _bugs(risk: np.ndarray, rate: float, rng: np.random.Generator) -> np.ndarray:
    """Draw Poisson counts, scaled so that the expected share above zero is `rate`."""
    from scipy.optimize import brentq  # slow to import, and no file needs it

    shift = brentq(lambda s: np.mean(-np.expm1(-np.exp(risk + s))) - rate, -50, 50)
    return rng.poisson(np.exp(risk + shift))


def _metrics(traits: np.ndarray, rng: np.random.Generator) -> dict[str, np.ndarray]:
    size, coupling, inheritance, complexity, _ = traits.T
    n = len(size)
    wmc = 1 + rng.poisson(np.exp(1.7 + 0.9 * size))
    dit = 1 + rng.poisson(np.exp(-0.2 + 0.8 * inheritance))
    ca = rng.poisson(np.exp(0.6 + 0.6 * coupling + rng.normal(0, 0.9, n)))
    ce = rng.poisson(np.exp(1.2 + 0.6 * coupling + 0.4 * size))
    amc = np.exp(2.7 + 0.6 * complexity + 0.2 * size + rng.normal(0, 0.4, n))
    avg_cc = 1 + rng.gamma(1.0, 0.4 * np.exp(0.7 * complexity))
    ic = rng.binomial(dit - 1, 0.35)
    metrics = {
        "wmc": wmc,
        "dit": dit,
        "noc": rng.poisson(3 * (rng.random(n) < 0.1)),
        "cbo": ca + ce - rng.binomial(np.minimum(ca, ce), 0.2),
        "rfc": wmc + rng.poisson(wmc * amc / 20 + ce),
        "lcom": rng.binomial(wmc * (wmc - 1) // 2, rng.beta(0.7, 0.9, n)),
        "ca": ca,
        "ce": ce,
        "npm": rng.binomial(wmc, 0.75),
        "lcom3": np.where(rng.random(n) < 0.25, 2, rng.beta(4, 2, n)),
        "loc": np.round(wmc * (1 + amc)),
        "dam": np.clip(rng.normal(0.6 + 0.3 * size, 1), 0, 1),
        "moa": rng.poisson(0.07 * wmc),
        "mfa": (dit > 1) * rng.beta(dit, 1 + wmc / 10),
        "cam": np.minimum(1, rng.lognormal(0.1, 0.2, n) / np.sqrt(wmc)),
        "ic": ic,
        "cbm": ic + rng.poisson(0.7 * ic),
        "amc": amc,
        "max_cc": np.ceil(avg_cc * wmc ** rng.uniform(0, 0.5, n)),
        "avg_cc": avg_cc,
    }
    return {name: np.round(values, 4) for name, values in metrics.items()}
