# conda env create -f environment.yml, from this folder.
#
# conda-forge has no current cuML, cuCIM or dask-cuda, so everything comes through pip.
# Change the extra to suit: cuml12 for a CUDA 12 driver; cuda13 or cuda12 to leave out cuML;
# none (`-e .`) for CPUs only.
name: gpupm
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - pip
  - pip:
      - -e .[cuml13]
