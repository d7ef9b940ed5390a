#!/usr/bin/env bash
# Run the tests on the oldest release of every dependency that pyproject.toml allows. Arguments go to pytest.
# It needs uv and Python 3.11. Set ENVIRONMENT to a folder to keep what it installs.
set -euo pipefail
cd "$(dirname "$0")/.."

if [ -z "${ENVIRONMENT:-}" ]; then
    ENVIRONMENT=$(mktemp -d)
    trap 'rm -rf "$ENVIRONMENT"' EXIT
fi
uv venv --quiet --allow-existing --python 3.11 "$ENVIRONMENT"
export VIRTUAL_ENV=$ENVIRONMENT PATH="$ENVIRONMENT/bin:$PATH"
uv pip install --quiet --resolution lowest-direct -e ".[cluster]"
uv pip install --quiet hypothesis markdown-it-py pytest
# Old releases warn of what their newer neighbours have deprecated.
pytest -W ignore::DeprecationWarning -W ignore::PendingDeprecationWarning "$@"
