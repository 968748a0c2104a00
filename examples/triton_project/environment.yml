# Enough to compile and check the kernels on a machine with no GPU, and to build gridlock's package.
name: kernels
channels:
  - conda-forge
dependencies:
  - python=3.11
  - cuda-version=13.0
  - triton=3.6.0=cuda130*
  - pytorch=*=cpu_generic*
  - numpy
  - pytest
  - hypothesis
  - nanobind=2
  - scikit-build-core
  - pip
