#!/usr/bin/env bash
# Runs the gate and writes its report. The exit code becomes an output, so that the report is posted whatever it is.
set -euo pipefail

report=$RUNNER_TEMP/$GATE_NAME-report/report.md
mkdir -p "$(dirname "$report")"
options=(--against "$GATE_AGAINST" --fail-on-regression "$GATE_PCT" --format md)
[ -z "$GATE_BUDGET" ] || options+=(--budget "$GATE_BUDGET")

code=0
benchhouse run "${options[@]}" -- "$GATE_SUITE" >"$report" || code=$?
if [ ! -s "$report" ]; then
    echo "The gate could not run; the job's log says why. Its checkout needs \`fetch-depth: 0\`." >"$report"
fi
cat "$report" >>"$GITHUB_STEP_SUMMARY"
echo "exit-code=$code" >>"$GITHUB_OUTPUT"
