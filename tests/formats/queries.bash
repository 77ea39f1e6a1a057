# shellcheck shell=bash disable=SC2034
# What scripts can ask of a saved home. Trust is recorded by path, so that home is always here.
SAVED_HOME=/mnt/homes/saved

# The answers to these depend only on the saved files, so their values must stay.
declare -gA STABLE_QUERIES=(
    [list-project]='list --project --json'
    [explain-allowed]='explain --json db.good.test:5432'
    [explain-denied]='explain --json telemetry.good.test'
    [explain-project]='explain --json six.test'
    [explain-ini]='explain --json dual.test:7001'
    [explain-request]='explain --json --method POST https://api.good.test/v1/items'
    [log]='log --all --json'
    [log-summary]='log --all --summary --json'
    [log-suggest]='log --all --suggest --json'
    [log-runs]='log --runs --json'
)

# The answers to these also depend on built-in defaults or on the machine, so only their fields must stay.
declare -gA VARYING_QUERIES=(
    [list]='list --json'
    [check]='check --json'
    [status]='status --json'
    [doctor]='doctor --json'
    [explain-path]='explain --json --path notes.txt'
    [explain-variable]='explain --json --variable TEAM'
)

# Prints the answer to a query. A denial's exit status is part of the answer.
answer() {
    local words status=0
    read -ra words <<<"${STABLE_QUERIES[$1]-${VARYING_QUERIES[$1]}}"
    sbx-net "${words[@]}" >"/tmp/answer.$$" || status=$?
    jq -cs --argjson status "$status" '{$status, output: .}' "/tmp/answer.$$"
}

# Prints the path and the type of each field in the JSON on stdin.
fields() {
    jq -r 'paths(scalars | true) as $path | "\($path | map(strings) | join(".")) \(getpath($path) | type)"' | sort -u
}

# Prints each command with each of its options, one pair a line.
options() {
    local command
    for command in $(sbx-net --help | sed -n 's/^  \([a-z-]*\)  .*/\1/p'); do
        sbx-net "$command" --help | sed -n "s/^  \(--[a-z0-9-]*\) .*/$command \1/p"
    done | sort
}

# Makes a run that writes the common kinds of record.
busy_run() {
    sbx-net run --quiet --host-port 7000 -- sh -c '
        curl -s https://good.test/ http://good.test/ https://api.good.test/v1/items http://api.good.test/admin
        curl -s https://bad.test/ https://telemetry.good.test/ http://private.test/
        curl -s --noproxy "*" http://sink.test/
        exit 3' >/dev/null || (($? == 3))
}
