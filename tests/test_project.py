"""The wheel, the layers and the manual."""

import ast
import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from sdpkit._files import PACKAGE, notebooks

ROOT = Path(__file__).parents[1]
# A part of the package imports only from the layers before its own.
LAYERS = [
    "errors _files",
    "_settings",
    "_jobs",
    "_output",
    "data",
    "_base preprocessing",
    "_numerics",
    "samplers bandit semisupervised",
    "reducers",
    "models",
    "evaluation",
    "mining",
    "ranking",
    "methods",
    "report",
    "study",
    "cli",
]


def imported(source):
    """Yield the dotted name of all that some code imports from the kit."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            yield from (n for a in node.names if (n := prefix + a.name).startswith("sdpkit."))


def test_imports_follow_the_layers():
    level = {part: at for at, layer in enumerate(LAYERS) for part in layer.split()}
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*.py")):
        own = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for part in {name.split(".")[1] for name in imported(path.read_bytes())} - {own}:
            assert level[part] < level[own], (path, part)


def test_the_package_stays_small():
    assert sum(len(path.read_bytes().splitlines()) for path in PACKAGE.rglob("*.py")) <= 14_000


def test_notebooks_use_public_names_alone():
    for path in notebooks().values():
        assert not re.search(r"sdpkit(\.\w+)*\._|sdpkit.* import _", path.read_text("utf-8")), path


@pytest.mark.slow
def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        data = {name for name in wheel.namelist() if not re.search(r"\.py$|dist-info", name)}
    assert {f"sdpkit/notebooks/{name}.ipynb" for name in notebooks()} <= data
    assert {"sdpkit/data/manifest.csv", "sdpkit/_output/templates/style.css"} <= data
    assert not [name for name in data if "__pycache__" in name or name.startswith("results")]
    (tmp_path / "sdpkit/notebooks/published/banp.csv").write_text("from the wheel")
    for arguments in ["init", "mine"], ["new", "study"]:
        subprocess.run([sys.executable, "-m", "sdpkit", *arguments], cwd=tmp_path, check=True)
    assert (tmp_path / "mine/published/banp.csv").read_text() == "from the wheel"


def test_the_lock_file_and_the_conda_environment_cover_the_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned, conda = ((ROOT / name).read_text() for name in ("requirements.txt", "environment.yml"))
    for needed in (each for each in map(Requirement, project["dependencies"]) if not each.marker):
        assert f"\n{needed.name}==" in pinned
        assert re.search(rf"- {needed.name}(-base|-core)?{needed.specifier}\b", conda)
    assert "- pyarrow>=" in conda  # pyarrow-core cannot read Parquet


def test_an_intel_mac_gets_a_numba_that_has_a_wheel_for_it():
    lines = (ROOT / "requirements.txt").read_text().splitlines()
    mac = {"sys_platform": "darwin", "platform_machine": "x86_64"}
    pins = [Requirement(line) for line in lines if line.startswith("numba==")]
    assert [str(pin.specifier) for pin in pins if pin.marker.evaluate(mac)] == ["==0.62.1"]


PAGES = [ROOT / "docs" / f"{name}.md" for name in ("python", "estimators", "rank", "report")]


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "tests/stored/manual-0.1.0.md"], ids=lambda p: p.name
)
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(ROOT / "tests/inputs", tmp_path / "inputs"))
    examples = re.findall(r"```python\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(
            r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")
        ):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower(), (
                    anchor
                )
