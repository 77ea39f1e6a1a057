# shellcheck shell=bash
# For tests against tests/network/secure.js.
export GOOD=https://good.test:9443 VERSIONS='--http1.1 --http2'

setup_file() {
    curl -so /dev/null "$GOOD" || echo 'node /mnt/tests/network/secure.js &' >/mnt/servers/start
    eventually curl -so /dev/null "$GOOD"
}

# Prints these fields of each request that the server has seen.
seen() {
    jq -r "[$1] | map(tostring) | join(\" \")" /mnt/logs/sink
}

# Prints the status that curl gets for each request, given as its arguments, in the sandbox of start_box.
statuses() {
    local request
    for request; do inside "curl -s --path-as-is -o /dev/null -w '%{http_code}' $request"; done | xargs
}
