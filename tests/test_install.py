"""The package works away from the checkout. Its dependencies are borrowed from this environment, to save time."""

import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
UV = (sys.executable, "-m", "uv", "--quiet")


def call(*command, cwd):
    return subprocess.run(list(map(str, command)), cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_package_builds_a_pdf(tmp_path, source):
    copy, environment = tmp_path / "source", tmp_path / "environment"
    for name in ("src", "templates", "profiles"):
        shutil.copytree(ROOT / name, copy / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "Snakefile", ".gitignore"):
        shutil.copy(ROOT / name, copy)
    if source == "wheel":
        call(*UV, "build", "--python", sys.executable, "--out-dir", tmp_path, cwd=copy)  # by way of the source archive
        [package] = tmp_path.glob("*.whl")
    else:
        for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Copy"]):
            call("git", "-c", "user.name=Test", "-c", "user.email=test@example.org", *step, cwd=copy)
        package = f"git+{copy.as_uri()}"
    venv.create(environment, symlinks=True)
    python = environment / "bin/python"
    call(*UV, "pip", "install", "--python", python, "--no-deps", package, cwd=tmp_path)
    [site] = environment.glob("lib/*/site-packages")
    (site / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(copy)
    assert call(python, "-c", "import lmreport; print(lmreport.__file__)", cwd=tmp_path).startswith(str(site))
    call(environment / "bin/lmreport", "init", "study", cwd=tmp_path)
    call(environment / "bin/lmreport", "build", cwd=tmp_path / "study")
    assert (tmp_path / "study/outputs/example/example.pdf").read_bytes().startswith(b"%PDF")
