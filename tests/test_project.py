"""The wheel, the committed results and the manual."""

import re
import shutil
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

from sdpkit.cli import main
from sdpkit.files import notebooks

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
    assert not [name for name in data if "__pycache__" in name or "results" in name]
    (tmp_path / "sdpkit/notebooks/banp.ipynb").write_text("from the wheel")
    subprocess.run([sys.executable, "-m", "sdpkit", "init", "mine"], cwd=tmp_path, check=True)
    assert (tmp_path / "mine/banp.ipynb").read_text() == "from the wheel"


def test_the_lock_file_and_the_conda_environment_cover_the_dependencies():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    pinned, conda = ((ROOT / name).read_text() for name in ("requirements.txt", "environment.yml"))
    for name, floor in (dependency.split(">=") for dependency in project["dependencies"]):
        assert f"\n{name}==" in pinned
        assert re.search(rf"- {name}(-base|-core)?>={floor}\b", conda)


def test_the_committed_results_open(tmp_path):
    shutil.copytree(ROOT / "figures", tmp_path / "figures", ignore=shutil.ignore_patterns("*.html"))
    assert main(["report", str(tmp_path / "figures")]) == 0
    assert "56 of 56 printed values" in (tmp_path / "figures/banp/index.html").read_text()


def test_the_manuals_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
