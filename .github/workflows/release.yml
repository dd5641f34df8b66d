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
        include:
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc }
          - { os: ubuntu-24.04, target: x86_64-unknown-linux-gnu }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      BUILT: target/${{ matrix.target }}/release
    steps:
      - uses: actions/checkout@v5
      - run: .github/scripts/release-notes "$GITHUB_REF_NAME"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
      # The archive and the npm packages take the binaries that these two steps build.
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --manifest-path checks/Cargo.toml
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          # An older glibc than the runner's, so that the binaries run on older systems.
          manylinux: "2_28"
      - uses: PyO3/maturin-action@v1
        with:
          args: --release --out dist --manifest-path proof-diff/Cargo.toml
          target: ${{ matrix.target }}
          rust-toolchain: ${{ env.RUSTUP_TOOLCHAIN }}
          manylinux: "2_28"
      - run: |
          mkdir -p archive/completions "binaries/$BUILT"
          for program in proof proofdiff; do
            [[ $RUNNER_OS != Windows ]] || program+=.exe
            cp "$BUILT/$program" archive
            cp "$BUILT/$program" "binaries/$BUILT"
          done
          archive/proof --profile builtin --exact eval.value
          archive/proofdiff --no-color
          for shell in bash zsh fish; do
            archive/proof completions "$shell" >"archive/completions/proof.$shell"
          done
          cp README.md LICENSE-MIT LICENSE-APACHE archive
          tar -czf "dist/$(.github/scripts/archive-name "$GITHUB_REF_NAME")" -C archive .
      - uses: actions/upload-artifact@v7
        with:
          name: dist-${{ matrix.target }}
          path: dist
      - uses: actions/upload-artifact@v7
        with:
          name: binaries-${{ matrix.target }}
          path: binaries

  github:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - run: |
          .github/scripts/release-notes "$GITHUB_REF_NAME" >notes.md
          (cd dist && sha256sum -- *.tar.gz *.whl >checksums.txt)
          gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file notes.md dist/*
        env:
          GH_TOKEN: ${{ github.token }}

  pypi:
    needs: build
    if: vars.PUBLISH_TO_PYPI == 'true'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          pattern: dist-*
          merge-multiple: true
          path: dist
      - run: rm dist/*.tar.gz
      - uses: pypa/gh-action-pypi-publish@release/v1

  npm:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
      - uses: actions/download-artifact@v8
        with:
          pattern: binaries-*
          merge-multiple: true
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: cargo install --locked cargo-npm@0.1.4
      - run: |
          # Artifacts lose their permissions.
          chmod +x target/*/release/*
          cargo npm generate --package nrepl-proof-checks --package proof-diff
      - uses: actions/upload-artifact@v7
        with:
          name: npm
          path: target/npm
      - if: vars.PUBLISH_TO_NPM == 'true'
        run: |
          registry=$(npm config get registry)
          npm config set "${registry#https:}:_authToken=$NPM_TOKEN"
          cargo npm publish --package nrepl-proof-checks --package proof-diff
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
