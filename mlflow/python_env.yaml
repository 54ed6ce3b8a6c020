# Python alone: the commands go through ./nox, which installs twinbench from constraints.txt.
python: "3.11"
build_dependencies:
  - pip
dependencies: []
