# Checks the latest release of each server, and publishes the matrix on GitHub Pages.
# dialtone and repartee are left out: they are installed from a checkout.
name: Compatibility
on:
  schedule:
    - cron: "17 4 * * *"
  workflow_dispatch:
permissions:
  contents: read
concurrency: compatibility

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: .github/scripts/install "$RUNNER_TEMP/proof"
      - uses: actions/upload-artifact@v4
        with:
          name: proof
          path: ${{ runner.temp }}/proof/bin/proof

  check:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        server: [clojure, babashka, nbb, squint, clojure-clr, basilisp, jank, let-go, hy-nrepl, nrepl-python]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      SERVER: ${{ matrix.server }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v5
        with:
          name: proof
          path: proof-bin
      - if: matrix.server == 'clojure' || matrix.server == 'babashka'
        uses: DeLaGuardo/setup-clojure@13.4
        with:
          cli: latest
          bb: latest
      - if: matrix.server == 'clojure-clr'
        uses: actions/setup-dotnet@v5
        with:
          dotnet-version: 10.0.x
      - if: matrix.server == 'let-go'
        run: gh release download --repo nooga/let-go --pattern '*_linux_amd64.tar.gz' --output let-go.tar.gz
        env:
          GH_TOKEN: ${{ github.token }}
      - run: .github/scripts/install-server "$SERVER"
      # Exit code 1 is a verdict on the server, which is what the matrix is for.
      - run: |
          chmod +x proof-bin/proof
          proof-bin/proof --profile "$SERVER" --json "$SERVER.json" --summary "$GITHUB_STEP_SUMMARY" || [ $? -eq 1 ]
      - uses: actions/upload-artifact@v4
        with:
          name: report-${{ matrix.server }}
          path: ${{ matrix.server }}.json

  publish:
    needs: check
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v5
        with:
          name: proof
      - uses: actions/download-artifact@v5
        with:
          pattern: report-*
          merge-multiple: true
          path: site
      - run: |
          chmod +x proof
          # nREPL itself comes first, since the others are compared with it.
          mapfile -t others < <(find site -name '*.json' ! -name clojure.json | sort)
          ./proof matrix --html --output site/index.html site/clojure.json "${others[@]}"
          ./proof matrix site/clojure.json "${others[@]}" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v4
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
