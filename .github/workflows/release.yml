name: Release
on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+"]
permissions:
  contents: read
defaults:
  run:
    shell: bash
env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  build:
    strategy:
      matrix:
        os: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-latest]
    runs-on: ${{ matrix.os }}
    # An older glibc than the runner's, so that the binaries run on older systems.
    container: ${{ startsWith(matrix.os, 'ubuntu') && 'rust:1.95-bookworm' || '' }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - run: .github/scripts/release-notes "$GITHUB_REF_NAME"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      - run: cargo install --locked --path checks --root dist
      # proofdiff is tested on Linux only.
      - if: runner.os == 'Linux'
        run: cargo install --locked --path proof-diff --root dist
      - run: |
          dist/bin/proof --profile builtin --exact eval.value
          mkdir dist/bin/completions
          for shell in bash zsh fish; do
            dist/bin/proof completions "$shell" >"dist/bin/completions/proof.$shell"
          done
          cp README.md LICENSE-MIT LICENSE-APACHE dist/bin
          tar -czf "$(.github/scripts/archive-name "$GITHUB_REF_NAME")" -C dist/bin .
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: proof_*.tar.gz

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum proof_*.tar.gz >checksums.txt
          .github/scripts/release-notes "$GITHUB_REF_NAME" >notes.md
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md proof_*.tar.gz checksums.txt
        env:
          GH_TOKEN: ${{ github.token }}
