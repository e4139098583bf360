"""The wheel, the layers and the manual."""

import ast
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest

from sdpkit._files import notebooks

ROOT = Path(__file__).parents[1]


def test_the_wheel_works_outside_the_checkout(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True)
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path)
        data = {name for name in wheel.namelist() if not re.search(r"\.py$|dist-info", name)}
    assert {f"sdpkit/notebooks/{name}.ipynb" for name in notebooks()} <= data
    assert {
        "sdpkit/data/manifest.csv",
        "sdpkit/published/banp.toml",
        "sdpkit/site/base.html",
    } <= data
    assert not [name for name in data if "__pycache__" in name or name.startswith("results")]
    (tmp_path / "sdpkit/notebooks/banp.ipynb").write_text("from the wheel")
    subprocess.run([sys.executable, "-m", "sdpkit", "init", "mine"], cwd=tmp_path, check=True)
    assert (tmp_path / "mine/banp.ipynb").read_text() == "from the wheel"


def test_the_lock_file_and_the_conda_environment_cover_the_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned, conda = ((ROOT / name).read_text() for name in ("requirements.txt", "environment.yml"))
    for name, floor in (dependency.split(">=") for dependency in project["dependencies"]):
        assert f"\n{name}==" in pinned
        assert re.search(rf"- {name}(-base|-core)?>={floor}\b", conda)


def test_imports_point_upwards_in_the_architectures_table():
    rows = re.findall(r"^\| (`.*?) \|", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    level = {part: i for i, row in enumerate(rows) for part in re.findall(r"`(\w+)/?`", row)}
    for path in set((ROOT / "sdpkit").rglob("*.py")) - set((ROOT / "sdpkit").glob("__*.py")):
        own = path.relative_to(ROOT / "sdpkit").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.ImportFrom) and node.module.partition(".")[0] == "sdpkit":
                for part in node.module.split(".")[1:2] or [alias.name for alias in node.names]:
                    assert part == own or level[part] < level[own], (path, part)


@pytest.mark.parametrize("page", ["python.md", "rank.md"])
def test_the_manuals_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})


def test_the_manuals_links_lead_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for file, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                assert f"# {anchor.replace('-', ' ')}\n" in target.read_text().lower(), anchor
