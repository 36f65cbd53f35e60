"""The wheel works away from the checkout, with only the packages that it declares."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import tomllib
import venv
import zipfile
from importlib.metadata import distribution, packages_distributions
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

CHECKOUT = Path(__file__).parents[2]
FOLDERS = ("cache", "engine", "tui")
PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
EXTRAS = {name: listed for name, listed in PROJECT["optional-dependencies"].items() if name != "dev"}


def source_files():
    found = (path for folder in FOLDERS for path in (CHECKOUT / folder).rglob("*"))
    return [path.relative_to(CHECKOUT) for path in found if path.is_file() and path.suffix != ".pyc"]


def test_what_is_declared_is_what_is_imported():
    modules = set()
    for path in (path for path in source_files() if path.suffix == ".py"):
        for node in ast.walk(ast.parse((CHECKOUT / path).read_bytes())):
            if isinstance(node, ast.Import):
                modules |= {alias.name.partition(".")[0] for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and not node.level:
                modules.add(node.module.partition(".")[0])
    owners = packages_distributions()
    imported = {canonicalize_name(owners[module][0]) for module in modules - sys.stdlib_module_names}
    listed = [*PROJECT["dependencies"], *(line for extra in EXTRAS.values() for line in extra)]
    declared = {canonicalize_name(Requirement(line).name) for line in listed}
    # The first holds only data, and distributed imports the second.
    assert declared == imported | {"basemap-data", "cryptography"}


def link_installed(requirements, site, extras=("",)):
    """Stands in for pip, with no download: links these packages, and theirs, from this environment."""
    for wanted in map(Requirement, requirements):
        if not wanted.marker or any(wanted.marker.evaluate({"extra": extra}) for extra in extras):
            package = distribution(wanted.name)
            tops = {file.parts[0] for file in package.files} - {"..", "__pycache__"}
            new = [top for top in tops if not (site / top).exists()]
            for top in new:
                (site / top).symlink_to(package.locate_file(top))
            if new or wanted.extras:
                link_installed(package.requires or [], site, ("", *wanted.extras))


def pip(*arguments):
    subprocess.run(
        [sys.executable, "-m", "pip", *arguments, "--quiet", "--no-deps", "--no-index"], check=True
    )


@pytest.mark.slow
def test_the_wheel_runs_the_demo_and_a_report_with_no_extras_and_no_home(tmp_path):
    for path in [*source_files(), *map(Path, ("pyproject.toml", "README.md", "LICENSE"))]:
        (tmp_path / "source" / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(CHECKOUT / path, tmp_path / "source" / path)
    pip("wheel", tmp_path / "source", "--no-build-isolation", "--wheel-dir", tmp_path)
    shutil.rmtree(tmp_path / "source")
    (wheel,) = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        packed = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert packed == {f"meiyu/{path}" for path in source_files()}

    place = tmp_path / "venv"
    venv.create(place, symlinks=True)
    pip("--python", place / "bin" / "python", "install", wheel)
    link_installed(PROJECT["dependencies"], Path(sysconfig.get_path("purelib", "venv", {"base": place})))
    homeless = {"PATH": os.defpath, "HOME": os.devnull, "OMP_NUM_THREADS": "1", "MEIYU_WORKSPACE": "demo"}

    def meiyu(*arguments, status=0):
        command = [place / "bin" / "meiyu", *arguments]
        done = subprocess.run(command, cwd=tmp_path, env=homeless, capture_output=True, text=True)
        assert done.returncode == status, done.stderr
        return done.stderr

    meiyu("demo", "demo", "--no-open", "--size", "small")
    meiyu("report", "-o", "a.html")
    assert "Not shown" not in (tmp_path / "a.html").read_text(encoding="utf-8")

    (tmp_path / "a.grib").write_bytes(b"GRIB\0\0\x40\x01" + bytes(52) + b"7777")
    for extra, command in [
        ("grib", ["add", "a.grib", "--as", "forecast"]),
        ("cluster", ["train", "--cluster", "pbs"]),
    ]:
        advice = shlex.split(re.search("Install it with: (.*)", meiyu(*command, status=1))[1])
        assert advice == [str(place / "bin" / "python"), "-m", "pip", "install", *EXTRAS[extra]]
