name: proofdiff
description: Reports whether a change breaks a test, and which of its lines the tests ran.
branding:
  icon: git-pull-request
  color: green
inputs:
  base:
    description: >-
      Compare HEAD to its merge base with this revision. On pull_request it defaults to the pull
      request's base. On pull_request_target it is required. Otherwise the work tree is compared.
  run-checks:
    description: Run the repository's code (true or false). There is no sandbox.
    default: "false"
  fail-on:
    description: failed, unverified, partial, high-risk or never.
    default: failed
  fail-under:
    description: The least share of changed lines that must run, in percent.
  probe:
    description: Ask whether the tests would notice each file's change (true or false). Needs run-checks.
    default: "false"
  test-map:
    description: A JSON file of source-to-test relationships that no import shows.
  coverage-lcov:
    description: An LCOV file. Needs coverage-commit.
  coverage-commit:
    description: The commit that the LCOV file was measured on.
  html:
    description: Where to write the HTML report. Empty for none.
    default: proofdiff-report.html
  job-summary:
    description: Add the report to the job summary (true or false).
    default: "true"
runs:
  using: composite
  steps:
    - name: Build proofdiff
      shell: bash
      # Not in the workspace, whose rust-toolchain.toml and .cargo could run code of their own.
      working-directory: ${{ github.action_path }}
      run: |
        rustup toolchain install 1.95 --profile minimal --no-self-update
        cargo +1.95 install --locked --path . --root "$RUNNER_TEMP/proofdiff"
    - name: Run proofdiff
      shell: bash
      env:
        PROOFDIFF_PROGRAM: ${{ runner.temp }}/proofdiff/bin/proofdiff
        PULL_REQUEST_BASE: ${{ github.event.pull_request.base.sha }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_RUN_CHECKS: ${{ inputs.run-checks }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_FAIL_UNDER: ${{ inputs.fail-under }}
        INPUT_PROBE: ${{ inputs.probe }}
        INPUT_TEST_MAP: ${{ inputs.test-map }}
        INPUT_COVERAGE_LCOV: ${{ inputs.coverage-lcov }}
        INPUT_COVERAGE_COMMIT: ${{ inputs.coverage-commit }}
        INPUT_HTML: ${{ inputs.html }}
        INPUT_JOB_SUMMARY: ${{ inputs.job-summary }}
      run: bash "$GITHUB_ACTION_PATH/action.sh"
