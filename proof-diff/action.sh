#!/usr/bin/env bash
# The body of the GitHub Action. Inputs arrive as variables, so none is ever read as shell code.
set -euo pipefail

refuse() {
  echo "proofdiff: $1" >&2
  exit 2
}

is_on() {
  [[ $2 == true || $2 == false ]] || refuse "$1 must be true or false"
  [[ $2 == true ]]
}

args=(--repo "$GITHUB_WORKSPACE" --no-color)
option() {
  if [[ -n $2 ]]; then args+=("$1=$2"); fi
}

base=${INPUT_BASE:-}
if [[ -z $base && $GITHUB_EVENT_NAME == pull_request ]]; then
  base=${PULL_REQUEST_BASE:?the event names no base commit}
elif [[ -z $base && $GITHUB_EVENT_NAME == pull_request_target ]]; then
  refuse "on pull_request_target the checkout may not be the pull request; set base, or use pull_request"
fi
option --base "$base"
option --fail-on "${INPUT_FAIL_ON:-}"
option --fail-under "${INPUT_FAIL_UNDER:-}"
option --test-map "${INPUT_TEST_MAP:-}"
option --coverage-lcov "${INPUT_COVERAGE_LCOV:-}"
option --coverage-commit "${INPUT_COVERAGE_COMMIT:-}"
option --html "${INPUT_HTML:-}"
if is_on run-checks "$INPUT_RUN_CHECKS"; then args+=(--run-checks); fi
if is_on probe "${INPUT_PROBE:-false}"; then args+=(--probe); fi

# In a container job, the checkout belongs to another user, and git would refuse it.
settings=${GIT_CONFIG_COUNT:-0}
export GIT_CONFIG_COUNT=$((settings + 1))
export "GIT_CONFIG_KEY_$settings=safe.directory" "GIT_CONFIG_VALUE_$settings=$GITHUB_WORKSPACE"

# The summary is appended, since a report's own file is private and the runner may be another user.
summary=$(mktemp)
trap 'rm -f "$summary"' EXIT
if is_on job-summary "$INPUT_JOB_SUMMARY"; then option --github-summary "$summary"; fi

# A file name in the report could spell a workflow command.
resume=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "::stop-commands::$resume"
status=0
"$PROOFDIFF_PROGRAM" "${args[@]}" 2>&1 || status=$?
echo "::$resume::"
cat "$summary" >>"$GITHUB_STEP_SUMMARY"
exit "$status"
