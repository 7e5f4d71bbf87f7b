name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  hosted:
    name: No GPU (${{ matrix.script }})
    strategy:
      fail-fast: false
      matrix:
        script: [.ci/run, .ci/run-extended]
    runs-on: ubuntu-latest
    # The ROCm installs under test are Debian's packages.
    container: rust:1.95-bookworm
    timeout-minutes: 75
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      - run: rustup component add clippy rustfmt
      - run: ${{ matrix.script }}

  rocm:
    name: AMD GPU
    # Set the repository variable once a runner exists. Pull requests do not get to run code on it.
    if: vars.HAS_ROCM_RUNNER == 'true' && github.event_name == 'push'
    runs-on: [self-hosted, linux, rocm]
    timeout-minutes: 60
    env:
      # A runner that has lost its GPU must fail, not pass on the processor.
      HIP_BACKEND: amd
    steps:
      - uses: actions/checkout@v4
      - run: cargo run --release -p hip-cli -- doctor --require amd
      - run: cargo test --workspace
      - run: cargo run --release --example verify
