#!/usr/bin/env bats
# The log says what happened: also when a run is killed, the rules change, or the disk is full.
load common
load secure

rows() { sbx-net log "$@" | cut -c22- | tr -s ' '; }
events() { records "$1" '.event, .verdict // "-"' | xargs; }
has_arrived() { grep -q -- "$1" /mnt/logs/sink; }

# Prints the allowed, denied, sent and received of a log: by its exit record, and by --summary.
totals() {
    jq -rR 'fromjson? | select(.event == "exit") | "\(.allowed) \(.denied) \(.sent) \(.received)"' "$1"
    sbx-net log --summary --json "$1" 2>/dev/null |
        jq -r '[map(.connections), map(.refused), map(.sent), map(.received) | add] | join(" ")'
}

fill_disk() {
    head -c 1M /dev/zero >/mnt/small/filler 2>/dev/null || true
    head -c 1M /dev/zero | tr '\0' '\n' >>/mnt/small/audit 2>/dev/null || true
}

@test "a request is in the log before the server has it, and has one row when the run is killed" {
    for target in "--http1.1 $GOOD/stall" "--http2 $GOOD/stall" http://sink.test/stall; do
        truncate -s 0 /mnt/logs/sink
        start_box --allow 'good.test:9443 inspect' --allow sink.test
        inside "curl -s -d payload $target >/dev/null 2>&1 &"
        eventually has_arrived /stall
        kill -KILL "$BOX"
        eventually nothing_left
        same "$(records '.event == "request-start"' '.id, .method, .path')" '1 POST /stall'
        same "$(rows | grep ^request | cut -d' ' -f1,2,4-7)" 'request allow POST /stall, no response'
    done
}

@test "each request has one request record and one row" {
    box --quiet --allow 'good.test:80,9443 methods=GET' -- sh -c "
        curl -s 'http://good.test/?[1-3]' && curl -s --http2 -Z '$GOOD/same?[1-4]' && curl -s -d x $GOOD/" >/dev/null
    same "$(records '.event == "request"' '.verdict, .status' | sort | uniq -c | xargs)" '7 allow 200 1 deny 403'
    same "$(records '.event == "request-start"' .path | sort | uniq -c | xargs)" '3 / 4 /same'
    same "$(rows | grep -c '^request.* status ') $(rows | grep -c ^request)" '8 8'
}

@test "--follow shows a request that waits, and gives it no second row" {
    start_box --allow 'good.test:9443 inspect'
    sbx-net log --follow >~/followed 3>&- 7>&- &
    follower=$!
    inside "curl -s $GOOD/stall >/dev/null 2>&1 &"
    eventually grep -q 'GET /stall, no response' ~/followed
    stop_box
    wait "$follower"
    same "$(grep -c /stall ~/followed) $(records '.event == "request"' .path)" '1 /stall'
}

@test "a delivered request reads as allowed and then cut, when a deny rule arrives before its response" {
    for version in $VERSIONS; do
        truncate -s 0 /mnt/logs/sink
        echo 'good.test:9443 inspect' >"$ALLOWLIST"
        start_box --quiet
        inside "curl -s $version -d payload $GOOD/stall >/dev/null 2>&1 &"
        eventually has_arrived /stall
        sbx-net deny good.test
        eventually logged '.event == "close"'
        stop_box
        same "$(events '.id == 1')" 'connect allow request-start - request allow connect deny close -'
        same "$(records '.event == "close"' .error)" 'no longer allowed'
    done
}

@test "another writer's half line does not swallow a record in a shared log" {
    start_box --allow good.test --log ~/audit
    printf '{"other":' >>~/audit
    inside 'curl -sf https://good.test/'
    printf '{"other":' >>~/audit
    stop_box
    same "$(jq -rR 'fromjson? | .event' ~/audit | xargs)" 'start dns connect close exit'
}

@test "a full disk leaves a gap record, and every total agrees" {
    rm -f /mnt/small/*
    start_box --allow good.test:7001 --log /mnt/small/audit
    inside 'exec 5<>/dev/tcp/good.test/7001; { read -r <&5; until [[ -e go ]]; do sleep 0.02; done; } >/dev/null 2>&1 &'
    eventually grep -q '"connect"' /mnt/small/audit
    fill_disk
    inside 'touch go; curl -s "http://n[1-82].bad.test/" "http://bad.test/[1-18]" >/dev/null'
    is_closed() { [[ -z $(ss -Htn state established dst 203.0.113.10) ]]; }
    eventually is_closed
    rm /mnt/small/filler
    eventually grep -q '"gap"' /mnt/small/audit
    stop_box
    same "$(jq -c 'select(.event == "gap") | [.count, .lost, .received, .error]' /mnt/small/audit)" \
        '[101,1,8,"No space left on device"]'
    same "$(jq -s 'map(select(.verdict == "deny") | .count // 1) | add' /mnt/small/audit)" 100
    same "$(totals /mnt/small/audit | xargs)" '1 100 0 8 1 100 0 8'
    grep -q 'and 71 more' ~/notices
    rows --denied /mnt/small/audit | grep '^gap 101 records were not written in time, 1 of them lost'
    rm /mnt/small/audit
}

@test "reverse look-ups count in neither total" {
    box --quiet -- sh -c 'dig +short -x 203.0.113.10; curl -s http://bad.test/' >/dev/null
    logged '.host == "10.113.0.203.in-addr.arpa"'
    same "$(totals "$LOGS"/* | xargs)" '0 1 0 0 0 1 0 0'
}

@test "after the proxy is killed the totals are still true" {
    start_box --quiet --allow good.test
    inside 'curl -sf http://good.test/ && curl -s "http://bad.test/[1-30]" >/dev/null'
    eventually logged '.event == "close"'
    kill -KILL "$(proxy_pid)"
    wait "$BOX" || same $? 125
    same "$(sbx-net log --runs --json | jq -c 'map([.status, .allowed, .denied])')" '[[125,1,30]]'
    same "$(totals "$LOGS"/* | uniq | wc -l)" 1
}

@test "past 512 look-ups at once, a connection and a query are refused as limit" {
    start_box --quiet --allow .good.test
    inside 'curl -sf http://good.test/'
    pkill -STOP -x dnsmasq
    inside_python <<'END' || { pkill -CONT -x dnsmasq; false; }
allow_many_files()
streams = [socket.create_connection(("127.0.0.1", 9050)) for _ in range(520)]
for number, stream in enumerate(streams):
    stream.sendall(b"CONNECT n%d.good.test:80 HTTP/1.1\r\n\r\n" % number)
import select
waiting = select.poll()
for stream in streams:
    waiting.register(stream, select.POLLIN)
while len(answered := waiting.poll()) < 8:
    pass
for stream in streams:
    if stream.fileno() in dict(answered):
        assert b"X-Proxy-Error: limit" in read_all(stream)
assert query_all(["late.good.test"]) == {2: 1}
END
    pkill -CONT -x dnsmasq
    eventually inside 'curl -sf http://late.good.test/'
    stop_box
    same "$(records '.event == "connect" and .reason == "limit" and .host != "late.good.test"' .verdict | uniq -c | xargs)" '8 deny'
    same "$(records '.event == "dns" and .host == "late.good.test"' .reason | uniq | xargs)" 'limit rule'
    same "$(records '.event == "dns" and (.host | startswith("n"))' .v | wc -l)" 512
}

@test "a changed file that can run code is in the log, also with --quiet" {
    run -0 box --quiet -- sh -c 'echo x >.envrc; echo x >harmless'
    same "$output" ''
    same "$(records '.event == "changed"' .path)" .envrc
    rows | grep '^changed .envrc'
}
