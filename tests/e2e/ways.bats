#!/usr/bin/env bats
# Allowed traffic gets through, whole, by every way in.
load common

@test "curl reaches an allowed host by every way in, and the log has the name" {
    box --allow good.test -- sh -ec '
        curl -sS https://good.test/
        curl -sS http://good.test/
        curl -sS --proxy socks5h://127.0.0.1:9051 https://good.test/
        curl -sS --proxy socks5://127.0.0.1:9051 https://good.test/
        curl -sS --noproxy "*" https://good.test/' >out
    same "$(uniq -c out | xargs)" '5 hello from good.test'
    same "$(records '.event == "connect"' '.via, .host, .port, .verdict, .rule')" \
        'connect good.test 443 allow --allow:1
http good.test 80 allow --allow:1
socks5 good.test 443 allow --allow:1
socks5 good.test 443 allow --allow:1
transparent good.test 443 allow --allow:1'
}

@test "an uneventful run prints nothing of its own" {
    run -0 box --allow good.test -- curl -sS https://good.test/
    same "$output" 'hello from good.test'
}

@test "git, Python and Node's fetch work unmodified" {
    box --allow good.test -- git clone -q https://good.test/repo.git
    same "$(cat repo/file)" cloned
    run -0 box --allow good.test -- python3 -c \
        'import urllib.request as r; print(r.urlopen("https://good.test/").read().decode())'
    said 'hello from good.test'
    run -0 box --allow good.test -- node -e \
        'fetch("https://good.test/").then(r => r.text()).then(console.log)'
    said 'hello from good.test'
    same "$(records '.event == "connect"' '.via, .host')" 'transparent good.test'
}

@test "HTTP/2 passes, also on another allowed port" {
    run -0 box --allow good.test:8443 -- curl -sS --noproxy '*' -o /dev/null -w '%{http_version}' \
        https://good.test:8443/
    same "$output" 2
}

@test "IPv6 works by name and by address" {
    run -0 box --allow six.test -- curl -sS https://six.test/
    same "$(records '.event == "close"' .address)" 2001:db8:1::10
    box_python --allow '[2001:db8:1::10]:7001' <<'END'
assert all(reaches(way, "2001:db8:1::10") for way in WAYS)
END
}

@test "a dead IPv6 address beside a live IPv4 one does not hold up the connection" {
    # Waiting for the dead address alone would take 30 seconds.
    run -0 box --allow dual.test -- curl -sS --max-time 10 https://dual.test/
    same "$(records '.event == "close"' .address)" 203.0.113.10
}

@test "a server that speaks first is heard before the client says anything" {
    box_python --allow good.test:7001 <<<'assert all(reaches(way, "good.test") for way in WAYS)'
}

@test "a reply sent after the client's half-close arrives whole" {
    box_python --allow good.test:7002 <<'END'
import os
for way in WAYS:
    for data in b"P", b"\0small", b"\0" + os.urandom(8 << 20):
        assert exchange(dial(way, "good.test", 7002), data) == data
END
}

@test "a large download is intact and counted, also for a slow reader" {
    for options in '' '--noproxy good.test' '--limit-rate 40M'; do
        for scheme in http https; do
            # shellcheck disable=SC2086
            box --allow good.test -- curl -sS $options -o out "$scheme://good.test/large"
            cmp out /mnt/www/large
            same "$(records '.event == "exit"' '.received / 1048576 | floor')" 20
        done
    done
}

@test "a reset by the server reaches the client as a reset" {
    box_python --allow good.test:7002,7004 <<'END'
for way in WAYS:
    assert exchange(dial(way, "good.test", 7002), b"\0") == b"\0"
    assert exchange(dial(way, "good.test", 7004), b"\0") is None
END
}

@test "what the command sent just before it ended is still delivered" {
    box_python --allow sink.test:7003 <<<'dial("connect", "sink.test", 7003).sendall(bytes(300000))'
    delivered() { [[ $(stat -c %s /mnt/logs/sink) == 300000 ]]; }
    eventually delivered
}

@test "plain HTTP is kept alive, and each request is logged without its query" {
    box --allow good.test -- curl -sS 'http://good.test/?token=hush' http://good.test/missing >out
    same "$(records '.event == "request"' '.id, .method, .path, .status')" '1 GET / 200
1 GET /missing 404'
    run -1 grep hush <(records '.event != "start"' .)
}

@test "sized, chunked and Expect: 100-continue uploads arrive whole" {
    sum=$(sha256sum </mnt/www/large)
    for header in 'Expect:' 'Transfer-Encoding: chunked' 'Expect: 100-continue'; do
        run -0 box --allow good.test:8080 -- curl -sS --expect100-timeout 100 -H "$header" \
            --data-binary @/mnt/www/large http://good.test:8080/
        same "$output" "${sum%% *}"
    done
}

@test "a streamed response arrives as it is sent" {
    box_python --allow good.test:8080 <<'END'
from urllib.request import urlopen
stream = urlopen("http://good.test:8080/stream")
assert stream.readline() == b"one\n"
urlopen("http://good.test:8080/release").read()
assert stream.read() == b"two\n"
END
}

@test "a WebSocket upgrade turns the connection into a stream" {
    box_python --allow good.test:8080 <<'END'
for stream, target in ((socket.create_connection(("127.0.0.1", 9050)), b"http://good.test:8080"),
                       (dial("transparent", "good.test", 8080), b"")):
    stream.sendall(b"GET %s/socket HTTP/1.1\r\nHost: good.test:8080\r\nUpgrade: websocket\r\n"
                   b"Connection: Upgrade\r\n\r\n" % target)
    assert b" 101 " in read_until(stream, b"\r\n\r\n")
    assert exchange(stream, b"\x81\2hi") == b"\x81\2hi"
END
}

@test "headers meant for the proxy do not reach the server" {
    run -0 box --allow good.test:8080 -- curl -sS -U me:hush -H 'X-Kept: yes' http://good.test:8080/
    said 'X-Kept: yes'
    [[ $output != *Proxy-* ]]
}

@test "an allowed host that cannot be reached is 502, and no refusal" {
    for url in http://good.test:7999/ http://nowhere.test/; do
        run -0 box --fail-on-deny --allow good.test:7999 --allow nowhere.test -- curl -sSi "$url"
        said '502 Bad Gateway'
        logged '.event == "close" and .error'
    done
}

@test "DNS answers on UDP and TCP at any server address, with fake IPs" {
    run -0 box --allow .good.test --dns-range 100.80.0.0/24 -- sh -c '
        dig +short good.test
        dig +short +tcp @192.0.2.99 a.good.test
        dig +short @2001:db8::99 GOOD.test
        dig +short good.test TXT'
    same "$output" $'100.80.0.1\n100.80.0.2\n100.80.0.1'
    run -0 box --allow nowhere.test -- dig nowhere.test
    said NXDOMAIN
}

@test "many connections share one look-up" {
    box_python --allow good.test:7001 <<'END'
from concurrent.futures import ThreadPoolExecutor
assert all(ThreadPoolExecutor(30).map(lambda way: reaches(way, "good.test"), WAYS * 30))
END
    same "$(grep -c 'query\[A\] good.test' /mnt/logs/dns)" 1
}

@test "the proxy ports can be moved" {
    run -0 box --allow good.test --http-port 3128 --socks-port 1080 -- sh -ec \
        'echo $https_proxy; curl -sS https://good.test/; curl -sSx socks5h://127.0.0.1:1080 https://good.test/'
    same "$output" $'http://127.0.0.1:3128\nhello from good.test\nhello from good.test'
}

# bats test_tags=native
@test "without nftables the proxy ports still work, after one warning" {
    run -0 without nftables sbx-net run --allow good.test -- sh -c \
        'curl -sS https://good.test/ && exits 7 curl -s --noproxy "*" https://good.test/'
    same "$(grep -c '^sbx-net:' <<<"$output")" 1
    said 'hello from good.test'
    said 'lacks nftables'
    logged '.protections.capture == false'
}

@test "a connection that lasts gets TCP keepalive" {
    start_box --allow good.test:7001
    inside 'exec 9<>/dev/tcp/good.test/7001; sleep 60 &'
    eventually sh -c 'ss -Hto dport = 7001 | grep -q keepalive'
    stop_box
}

@test "both ends of a connection to the proxy use Reno, which does not pace its packets" {
    box --allow good.test:7001 -- bash -c \
        'exec 8<>/dev/tcp/good.test/7001 9<>/dev/tcp/127.0.0.1/9050; ss -Hti state established' >sockets
    same "$(grep -cw reno sockets)" 4
}
