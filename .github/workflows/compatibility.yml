# Checks the latest release of each server, and publishes the matrix on GitHub Pages.
# dialtone, repartee and neotop are left out: they are installed from a checkout.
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
      - uses: actions/upload-artifact@v7
        with:
          name: proof
          path: ${{ runner.temp }}/proof/bin/proof

  check:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        server: [clojure, cider-nrepl, babashka, nbb, squint, clojure-clr, basilisp, jank, let-go, hy-nrepl, nrepl-python]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    env:
      SERVER: ${{ matrix.server }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          name: proof
          path: proof-bin
      - if: contains(fromJSON('["clojure", "cider-nrepl", "babashka"]'), matrix.server)
        uses: DeLaGuardo/setup-clojure@13.7.0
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
      # A run in which some check ended in `error` has a report too.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v7
        with:
          name: report-${{ matrix.server }}
          path: ${{ matrix.server }}.json
          if-no-files-found: ignore

  publish:
    needs: [build, check]
    # A server that can't be installed or started loses only its own column.
    if: ${{ !cancelled() && needs.build.result == 'success' }}
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/download-artifact@v8
        with:
          name: proof
      - uses: actions/download-artifact@v8
        with:
          pattern: report-*
          merge-multiple: true
          path: site
      - run: |
          chmod +x proof
          # nREPL itself comes first, since the others are compared with it.
          mapfile -t reports < <(find site -name clojure.json; find site -name '*.json' ! -name clojure.json | sort)
          ./proof matrix --html --output site/index.html "${reports[@]}"
          ./proof matrix "${reports[@]}" >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-pages-artifact@v5
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v5
