# For macOS, Windows and Python 3.12 or later, where pip would have to compile PyBullet.
#   conda env create --file environment.yml && conda activate dogbench
name: dogbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pybullet
  - numpy>=2
  - pip
  - pip:
      - --editable .
