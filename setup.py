"""Four top-level folders install as one package: a top-level `datasets` would overwrite Hugging Face's."""

from setuptools import find_packages, setup

HOMES = {
    "twinbench": "bench",
    "twinbench.methods": "methods",
    "twinbench.datasets": "datasets",
    "twinbench.reports": "reports",
}

inner = [f"{package}.{name}" for package, folder in HOMES.items() for name in find_packages(folder)]
setup(package_dir=HOMES, packages=[*HOMES, *inner])
