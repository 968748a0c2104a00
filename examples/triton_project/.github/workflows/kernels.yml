# Checks the kernels on a runner with no GPU. It expects gridlock as a submodule, in third_party/gridlock.
name: kernels
on: [push, pull_request]

jobs:
  check:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      security-events: write
    defaults:
      run:
        shell: bash -el {0}
    env:
      CONDA_OVERRIDE_CUDA: "13.0"
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - uses: mamba-org/setup-micromamba@v2
        with:
          environment-file: environment.yml
          cache-environment: true
      - id: gridlock
        run: echo "commit=$(git -C third_party/gridlock rev-parse HEAD)" >>"$GITHUB_OUTPUT"
      - id: wheel
        uses: actions/cache@v4
        with:
          path: third_party/gridlock/build/wheels
          key: gridlock-${{ steps.gridlock.outputs.commit }}-${{ hashFiles('environment.yml') }}
      - if: steps.wheel.outputs.cache-hit != 'true'
        working-directory: third_party/gridlock
        run: ./dev packages && pip wheel . --no-build-isolation --no-deps --wheel-dir build/wheels
      - run: pip install --no-deps third_party/gridlock/build/wheels/*.whl
      - run: ./check --ignore third_party
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: failing-schedule
          path: gridlock.html
      - if: always() && hashFiles('gridlock.sarif') != ''
        uses: github/codeql-action/upload-sarif@v3
        with:
          sarif_file: gridlock.sarif
