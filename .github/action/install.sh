#!/usr/bin/env bash
# Installs benchhouse from the action's own checkout, apart from the project's Python.
set -euo pipefail

tools=$RUNNER_TEMP/benchhouse-tools
if ! uv=$(command -v uv); then
    python3 -m venv "$tools/uv"
    "$tools/uv/bin/pip" install --quiet uv
    uv=$tools/uv/bin/uv
fi
UV_TOOL_DIR=$tools/tools UV_TOOL_BIN_DIR=$tools/bin "$uv" tool install --quiet --python '>=3.11' "$GITHUB_ACTION_PATH"
echo "$tools/bin" >>"$GITHUB_PATH"
