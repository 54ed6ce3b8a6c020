"""Everyday commands. The sessions share one pinned environment, and install only when its recipe changes."""

import hashlib
import os
import platform
import re
import shutil
import sys
import tempfile
import venv
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import nox

ROOT = Path(__file__).parent.resolve()
CONSTRAINTS = ROOT / "constraints.txt"
PROJECT = nox.project.load_toml(ROOT / "pyproject.toml")["project"]
SUB_PACKAGES = ("methods", "datasets", "reports")
SCRIPTS = "Scripts" if os.name == "nt" else "bin"

nox.options.default_venv_backend = "none"
nox.options.sessions = ["lint", "types", "tests"]


def pins() -> str:
    """constraints.txt, less the torch pin on a Mac that is too old for it."""
    lines = CONSTRAINTS.read_text().splitlines(keepends=True)
    old_mac = sys.platform == "darwin" and int(platform.mac_ver()[0].partition(".")[0]) < 14
    return "".join(line for line in lines if not (old_mac and line.startswith("torch==")))


def environment(session: nox.Session, *groups: str) -> Path:
    """Install twinbench and these dependency groups. Returns the folder of the programs."""
    folder = ROOT / ".nox" / "main"
    python, made_with = folder / SCRIPTS / "python", folder / "made-with"
    if not (python.exists() and made_with.exists() and made_with.read_text() == f"{sys.version} {ROOT}"):
        venv.create(folder, with_pip=True, clear=True, symlinks=os.name != "nt")
        made_with.write_text(f"{sys.version} {ROOT}")
    recipe = hashlib.sha256((pins() + (ROOT / "pyproject.toml").read_text()).encode()).hexdigest()
    for group in ("twinbench", *groups):
        stamp = folder / f"{group}.installed"
        if stamp.exists() and stamp.read_text() == recipe:
            continue
        (folder / "constraints.txt").write_text(pins())
        wanted = (
            nox.project.dependency_groups(nox.project.load_toml(), group)
            if group in groups
            else ["-e", f".[{','.join(PROJECT['optional-dependencies'])}]"]
        )
        session.log(f"Installing {group} into {folder.relative_to(ROOT)}; the first time takes minutes.")
        session.run(python, "-m", "pip", "install", "-c", folder / "constraints.txt", *wanted, silent=True)
        stamp.write_text(recipe)
    session.env["PATH"] = f"{folder / SCRIPTS}{os.pathsep}{os.environ['PATH']}"
    return folder / SCRIPTS


@nox.session
def bench(session: nox.Session) -> None:
    """`twinbench run ARGS`: with none, the demo suite."""
    session.run(environment(session) / "twinbench", "run", *session.posargs)


@nox.session
def report(session: nox.Session) -> None:
    """`twinbench report ARGS`"""
    session.run(environment(session) / "twinbench", "report", *session.posargs)


@nox.session
def ui(session: nox.Session) -> None:
    """`twinbench ui ARGS`"""
    session.run(environment(session) / "twinbench", "ui", *session.posargs)


@nox.session
def tests(session: nox.Session) -> None:
    """The tests. Those on real corpora need TWINBENCH_MIRROR."""
    session.run(
        environment(session, "dev") / "pytest", *(session.posargs or ["-n", "auto", "--maxprocesses=4"])
    )


@nox.session
def browser(session: nox.Session) -> None:
    """The site's tests, in the Chromium on PATH."""
    session.run(environment(session, "dev") / "pytest", "-m", "browser", *session.posargs)


@nox.session
def speed(session: nox.Session) -> None:
    """The benchmarks, as ratios. They need TWINBENCH_MIRROR and a quiet machine."""
    pytest = environment(session, "dev", "speed") / "pytest"
    session.run(
        pytest, "-m", "speed", "--benchmark-columns=min,rounds", *(session.posargs or ["tests/speed"])
    )


def assembled_package() -> Path:
    """The four folders put together, for tools that can't follow their mapping. Returns its parent."""
    package = ROOT / ".nox" / "assembled" / "twinbench"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(ROOT / "bench", package)
    for name in SUB_PACKAGES:
        shutil.copytree(ROOT / name, package / name)
    return package.parent


@nox.session
def lint(session: nox.Session) -> None:
    """ruff on all the code, and import-linter on the layers."""
    programs = environment(session, "dev")
    session.run(programs / "ruff", "check", ".")
    session.run(programs / "ruff", "format", "--check", ".")
    with session.chdir(assembled_package()):
        session.run(programs / "lint-imports", "--config", ROOT / "pyproject.toml", "--no-cache")


@nox.session
def types(session: nox.Session) -> None:
    """Strict mypy, on the source."""
    mypy = environment(session, "dev") / "mypy"
    with session.chdir(assembled_package()):
        session.run(mypy, "--config-file", ROOT / "pyproject.toml", "-p", "twinbench")


@nox.session
def publish(session: nox.Session) -> None:
    """Regenerate the published pages: `--from results` takes new records, `--check` only checks."""
    session.run(environment(session) / "python", "-P", "-m", "twinbench.reports.publish", *session.posargs)


@nox.session
def reference(session: nox.Session) -> None:
    """Regenerate the manual's pages of commands and of the Python API."""
    session.run(environment(session) / "python", "-P", ROOT / "docs" / "generate.py")


@nox.session
def mlproject(session: nox.Session) -> None:
    """Run mlflow/MLproject once, into a scratch folder."""
    mlflow = environment(session) / "mlflow"
    with tempfile.TemporaryDirectory() as scratch:
        store = {"MLFLOW_TRACKING_URI": f"sqlite:///{scratch}/mlflow.db", "MLFLOW_DISABLE_TELEMETRY": "true"}
        session.run(mlflow, "run", "./mlflow", "--env-manager", "local", "-P", f"out={scratch}", env=store)
        if not list(Path(scratch).glob("*/result.json")):
            session.error("The MLproject stored no result.")


@nox.session
def wheel(session: nox.Session) -> None:
    """Build the wheel from the source archive, and check that it is whole."""
    python = environment(session, "dev") / "python"
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        session.run(python, "-P", "-m", "build", "--outdir", scratch, ROOT, silent=True)
        [built] = scratch.glob("*.whl")
        homes = {"bench": "twinbench"} | {name: f"twinbench/{name}" for name in SUB_PACKAGES}
        expected = {
            f"{home}/{file.relative_to(ROOT / name).as_posix()}"
            for name, home in homes.items()
            for file in (ROOT / name).rglob("[!.]*")
            if file.is_file() and "__pycache__" not in file.parts
        }
        if missing := expected - set(zipfile.ZipFile(built).namelist()):
            session.error(f"The wheel lacks {sorted(missing)}")


@contextmanager
def installed_commit(session: nox.Session, constraints: list[str], *requirements: str) -> Iterator[Path]:
    """Install the last commit from its git URL into a new environment. Yields its Python."""
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        venv.create(scratch / "env", with_pip=True, symlinks=os.name != "nt")
        python = scratch / "env" / SCRIPTS / "python"
        (scratch / "constraints.txt").write_text("\n".join(constraints))
        install = (python, "-m", "pip", "install", "--no-compile", "-c", scratch / "constraints.txt")
        session.run(*install, f"git+{ROOT.as_uri()}", *requirements, silent=True)
        yield python


def use_as_installed(session: nox.Session, constraints: list[str], *requirements: str) -> None:
    """Do each guide's job with the installed commit, outside the checkout.

    Any arguments of the session are given to pytest, which then runs in that environment too.
    """
    for_pytest = nox.project.dependency_groups(nox.project.load_toml(), "dev") if session.posargs else ()
    with installed_commit(session, constraints, *requirements, *for_pytest) as python:
        with tempfile.TemporaryDirectory() as work, session.chdir(work):
            session.run(python, ROOT / "tests" / "installed.py")
        if session.posargs:
            session.run(python, "-P", "-m", "pytest", *session.posargs)


def torch_pin() -> list[str]:
    """The one pin that an unpinned install keeps, so that it gets torch's small build."""
    return [line for line in pins().splitlines() if line.startswith("torch==")]


@nox.session
def newest(session: nox.Session) -> None:
    """What `pip install git+URL` gives today: no extra, and no pin but torch's."""
    use_as_installed(session, torch_pin())


@nox.session
def guides(session: nox.Session) -> None:
    """Every command of the guides as it is written, with no pin but torch's and the extras that they name."""
    extras = PROJECT["optional-dependencies"]
    wanted = [
        *extras["databases"],
        *extras["s3"],
        *extras["langchain"],
        "pytest",
        "hypothesis",
        "moto[server]",
    ]
    with installed_commit(session, torch_pin(), *wanted) as python:
        session.run(python, "-P", "-m", "pytest", "-m", "guides", "tests/test_guides.py", *session.posargs)


@nox.session
def lowest(session: nox.Session) -> None:
    """Every dependency and extra at the lowest version that pyproject.toml allows."""
    optional = [each for extra in PROJECT["optional-dependencies"].values() for each in extra]
    requirements = [*PROJECT["dependencies"], *optional]
    floors = (re.match(r"([\w-]+)(?:\[.*])?>=([\d.]+)", each) for each in requirements)
    use_as_installed(session, [f"{floor[1]}=={floor[2]}" for floor in floors if floor], *optional)
