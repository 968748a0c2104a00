# What `./dev python` builds and tests the package in. Triton's interpreter, which a benchmark runs, fails with NumPy 2.4.
channels:
  - conda-forge
dependencies:
  - python=3.11
  - cuda-version=13.0
  - triton=3.6.0=cuda130*
  - pytorch=*=cpu_generic*
  - numpy<2.4
  - numba-cuda=0.5
  - pytest
  - pytest-xdist
  - hypothesis
  - nanobind=2
  - scikit-build-core
  - pip
