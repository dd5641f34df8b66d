name: CI
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
env:
  # The minimum that Cargo.toml states.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: cargo fmt --all --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: cargo test --locked --workspace
      - run: cargo doc --locked --no-deps --package nrepl-proof --package nrepl-proof-checks
        env:
          RUSTDOCFLAGS: -D warnings
      - run: cargo package --locked --workspace

  real-programs:
    runs-on: ubuntu-latest
    # The expected verdicts are those of this release's nREPL, Python and Chromium.
    container: rust:1.95-bookworm
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: mamba-org/setup-micromamba@v3
      - run: apt-get update && apt-get install -y --no-install-recommends python3-venv default-jre-headless
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - run: .ci/run

  windows:
    runs-on: windows-latest
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo build --locked --workspace --bins
      - run: "cargo test --locked --package nrepl-proof --lib launch::"
      # npm installs it as nbb.cmd.
      - run: npm install --global nbb@1.6.214
      - run: target/debug/proof --profile nbb --exact eval.value

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: ./
        with:
          profile: builtin
          args: --json report.json
      - run: jq --exit-status '.summary.pass > 0' report.json
      - run: proof matrix report.json
