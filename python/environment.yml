# What `./dev python` builds and tests the package in.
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
