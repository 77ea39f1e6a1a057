#!/usr/bin/env bats
# `sbx-net proxy` with workers, metrics and a load balancer.
# shellcheck disable=SC2016
load common
load gateway
load screen

FLEET=(--listen 127.0.0.1:3128 --workers 3 --metrics 127.0.0.1:9090)

# Counts the statuses of this many requests, each on a connection of its own. Forty reach every worker.
tally() {
    curl -s --no-progress-meter -Z --parallel-immediate -x 127.0.0.1:3128 -H Connection:close -o /dev/null \
        -w '%{http_code}\n' "$2?[1-$1]" | sort | uniq -c | xargs
}

health_is() {
    [[ $(curl -s -w ' %{http_code}' 127.0.0.1:9090/health | xargs) == "$1" ]]
}

@test "workers share the port, the rules, the log's ids, the counters and the summary" {
    write "$ALLOWLIST" good.test
    start_proxy "${FLEET[@]}" --log ~/log
    run -2 sbx-net proxy --listen 127.0.0.1:3128 --workers 2
    said 'already in use'
    same "$(tally 300 http://good.test/), $(tally 40 http://bad.test/)" '300 200, 40 403'
    # Each worker starts a TLS helper of its own for these, so each has served.
    same "$(tally 40 https://good.test/ && for _ in {1..40}; do
        curl -s -x 127.0.0.1:3128 --request-target https://good.test/ http://good.test:443/
    done | uniq -c | xargs)" $'40 200\n40 hello from good.test'
    same "$(pgrep -cx 'sbx-net tls')" 3
    write "$ALLOWLIST" bad.test
    eventually grep -q '"applied"' ~/log
    same "$(tally 40 http://good.test/), $(tally 40 http://bad.test/)" '40 403, 40 200'
    same "$(metric 'connections_total{verdict="allow",reason="rule"}') $(metric workers)" '420 3'
    same "$(metric 'connections_total{verdict="deny",reason="not-listed"}')" 80
    eventually metric_is open_connections 0
    received=$(metric received_bytes_total)
    kill "${STARTED[0]}"
    wait "${STARTED[0]}"
    same "$(jq -sc 'map(select(.event == "connect").id) | sort == [range(1; 501)]' ~/log)" true
    same "$(jq -r 'select(.event == "exit") | "\(.denied) \(.received)"' ~/log)" "80 $received"
    exits 1 grep -c '^$' ~/log
    same "$(grep -c '(40 times)' ~/notices)" 2
    nothing_left
}

@test "workers share one question, and an answer counts once for all of them" {
    start_proxy "${FLEET[@]}" --approval ask
    tally 40 http://good.test/ >~/waited 3>&- &
    eventually metric_is open_connections 40
    same "$(sbx-net approve --list | grep -c good.test)" 1
    sbx-net approve --allow good.test
    wait $!
    same "$(<~/waited), $(tally 40 http://good.test/)" '40 200, 40 200'
    same "$(records '.event == "approval"' .answer)" run
    kill "${STARTED[0]}"
    wait "${STARTED[0]}"

    start_proxy "${FLEET[@]}" --approval ask --approval-timeout 100ms
    same "$(tally 1 http://good.test/)" '1 403'
    open_terminal
    type_line 'sbx-net approve'
    shows 'already refused'
    outlast_key_guard
    press o
    eventually logged '.answer == "once"'
    same "$(tally 40 http://good.test/)" '1 200 39 403'
}

@test "a worker that dies ends the whole gateway" {
    start_proxy "${FLEET[@]}" --allow good.test
    same "$(tally 1 http://good.test/)" '1 200'
    kill -KILL "$(pgrep -x 'sbx-net proxy' | sed -n 2p)"
    exits_with=0
    wait "${STARTED[0]}" || exits_with=$?
    same "$exits_with $(tail -1 ~/notices)" '125 sbx-net: the proxy was ended by SIGKILL'
    logged '.event == "exit" and .status == 125'
    nothing_left
}

@test "the metrics port is bounded, and health follows the log and the shutdown" {
    for bad in '--workers 0' '--workers 65' '--proxy-protocol x' '--metrics 9090' '--metrics 127.0.0.1:3128'; do
        # shellcheck disable=SC2086
        run -2 sbx-net proxy --listen 127.0.0.1:3128 $bad
        said "${bad% *}"
    done
    start_proxy "${FLEET[@]}" --allow 'good.test:*' --log /mnt/small/audit
    before=$(curl -sf 127.0.0.1:9090/metrics | cut -d' ' -f1)
    python3 - <<'END'
from client import *
def connect():
    return socket.create_connection(("127.0.0.1", 9090), 5)
idle = [connect() for _ in range(100)]
for request, status in ((b"GET /health?x HTTP/1.0\r\n\r\n", 200), (b"GET / HTTP/1.0\r\n\r\n", 404), (b"BAD\0\r\n\r\n", 400),
                        (b"PUT /metrics HTTP/1.0\r\n\r\n", 405), (b"GET /" + b"a" * (8192 - 5), 400)):
    assert exchange(connect(), request[:3], request[3:]).startswith(b"HTTP/1.1 %d" % status), request
assert exchange(connect(), b"HEAD /metrics HTTP/1.0\r\n\r\n").endswith(b"\r\n\r\n")
assert idle[0].recv(1) == b""
END
    for outage in 1 2; do
        run -1 cp /mnt/www/large /mnt/small/filler
        tally 40 http://good.test/ >/dev/null
        eventually health_is 'cannot write the audit log: No space left on device 503'
        same "$outage $(metric log_writable)" "$outage 0"
        rm /mnt/small/filler
        eventually health_is 'ok 200'
    done
    same "$(curl -sf 127.0.0.1:9090/metrics | cut -d' ' -f1)" "$before"
    kill "${STARTED[0]}"
    wait "${STARTED[0]}"
    rm /mnt/small/audit

    start_proxy --listen 127.0.0.1:3128 --metrics 127.0.0.1:9090 --allow 'good.test:*'
    exec 8<>/dev/tcp/127.0.0.1/3128
    printf 'CONNECT good.test:443 HTTP/1.1\r\n\r\n' >&8
    read -r <&8
    kill "${STARTED[1]}"
    eventually health_is 'stopping 503'
}

@test "behind HAProxy as the docs set it up, one of two gateways is killed under load" {
    for n in 1 2; do
        start_proxy --listen "127.0.0.1$n:3128" --metrics "127.0.0.1$n:9090" --workers 2 --allow '*.good.test' \
            --proxy-protocol 127.0.0.1 --client 127.0.0.7 --log ~/"log$n"
    done
    sed -n '/^```haproxy$/,/^```$/p' /mnt/docs/gateway.md | sed '/^```/d; s/10\.1\.0\./127.0.0./' >haproxy.cfg
    serve haproxy -db -f haproxy.cfg
    eventually curl -sf --interface 127.0.0.7 -x 127.0.0.10:3128 http://first.good.test/
    fails curl -sf --interface 127.0.0.8 -x 127.0.0.10:3128 http://stranger.good.test/
    python3 /mnt/tests/e2e/failover.py "${STARTED[0]}"
    same "$(jq -r 'select(.event == "connect" and .verdict == "allow") | .client' ~/log? | sort -u)" 127.0.0.7
    # HAProxy retries a connection that was closed before it saw it open, so the stranger may be denied again.
    same "$(jq -r 'select(.verdict == "deny") | "\(.reason) \(.client)"' ~/log? | sort -u)" 'unknown-client 127.0.0.8'

    # The balancer must send the header, and nobody else may.
    direct=(curl -sf -x 127.0.0.12:3128 http://direct.good.test/ --interface)
    fails "${direct[@]}" 127.0.0.1
    "${direct[@]}" 127.0.0.7
    python3 - <<'END'
from client import *
request = b"\r\n\r\n\0\r\nQUIT\n\x21\x11\0\14\x7f\0\0\7" + bytes(8) + b"GET http://a.good.test/ HTTP/1.0\r\n\r\n"
for source, is_served in ("127.0.0.1", True), ("127.0.0.7", False):
    answer = exchange(socket.create_connection(("127.0.0.12", 3128), 5, (source, 0)), request)
    assert (b"hello" in answer) == is_served, answer
END
}
