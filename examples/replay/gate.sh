#!/bin/sh
# Replays SET against a bot, and fails if its scores are worse than BASELINE.
# With RECORD=1 it writes BASELINE instead: do that with the bot that you trust.
#
#   gate.sh SET BASELINE [flags of replay]
#
# Set EVALUATOR_CONFIG to choose the metrics, and keep it the same for both runs.
set -eu
set=${1:?give the exported set} baseline=${2:?give the file of the baseline}
shift 2
now=$(mktemp)
trap 'rm -f "$now" "$now.scores"' EXIT

go -C "$(dirname "$0")" run . "$@" <"$set" >"$now"
if [ -n "${RECORD:-}" ]; then
    collector-evaluator score --format json "$now" >"$now.scores"
    mv "$now.scores" "$baseline"
else
    collector-evaluator score --baseline "$baseline" "$now" >/dev/null
fi
