# For macOS and Windows, where pip would have to compile PyBullet.
#   conda env create --file environment.yml && conda activate dogbench
name: dogbench
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pybullet!=3.2.6
  - numpy>=2
  # pip's torch brings a second OpenMP runtime, which aborts beside conda's on macOS.
  - pytorch-cpu>=2.13
  - scipy>=1.15
  - pip
  - pip:
      - --editable .
