#!/usr/bin/env bash
# Posts the gate's report on its pull request, or updates the comment that it posted before.
set -euo pipefail

folder=$RUNNER_TEMP/$GATE_NAME-report
marker="<!-- $GATE_NAME -->"
# GitHub refuses a comment of more than 65,536 characters.
longest=60000

event() { jq --raw-output "$1 // empty" "$GITHUB_EVENT_PATH"; }

case $GATE_MODE in
gate)
    number=$(event .pull_request.number)
    ;;
comment)
    # A fork's code has written the artifact, so only GitHub is asked which pull request it is for.
    number=$(gh api --method GET "repos/$GITHUB_REPOSITORY/pulls" \
        --raw-field "head=$(event .workflow_run.head_repository.owner.login):$(event .workflow_run.head_branch)" |
        jq --raw-output --arg sha "$(event .workflow_run.head_sha)" 'map(select(.head.sha == $sha))[0].number // empty')
    if [ -n "$number" ]; then
        gh run download "$(event .workflow_run.id)" --repo "$GITHUB_REPOSITORY" --name "$GATE_NAME-report" --dir "$folder"
    fi
    ;;
*)
    echo "::error::mode must be gate or comment"
    exit 2
    ;;
esac
[ -n "$number" ] && [ ! -L "$folder/report.md" ] || exit 0

body=$(mktemp "$RUNNER_TEMP/comment.XXXXXX")
jq --raw-input --slurp --arg marker "$marker" --argjson longest $longest \
    '{body: ($marker + "\n" + .[:$longest])}' "$folder/report.md" >"$body"

post() {
    local comments="repos/$GITHUB_REPOSITORY/issues/$number/comments" me own
    # The job's own token cannot ask who it is. It comments as a bot.
    me=$(gh api user 2>/dev/null | jq --raw-output '.login // empty') || me=
    own=$(gh api --paginate "$comments" | jq --raw-output --slurp --arg marker "$marker" --arg me "$me" \
        'add | map(select((.user.type == "Bot" or .user.login == $me) and (.body | startswith($marker))))[-1].url // empty') ||
        return
    if [ -n "$own" ]; then
        gh api --method PATCH "$own" --input "$body"
    else
        gh api --method POST "$comments" --input "$body"
    fi >/dev/null
}

if ! post; then
    [ "$GATE_MODE" = gate ] || exit 1
    echo "::notice::This token may not comment, as with a fork's pull request. The report is in the job's summary."
fi
