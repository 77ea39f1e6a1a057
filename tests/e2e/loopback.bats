#!/usr/bin/env bats
# The sandbox's own loopback, through the proxy ports.
load common

@test "0.0.0.0, 127.0.0.2 and the host name lead to the sandbox's loopback, and never to the host's" {
    write outer/who outer
    write inner/who inner
    serve python3 -m http.server -d outer 7400 >/dev/null 2>~/served
    eventually curl -so /dev/null http://0.0.0.0:7400/
    same "$(curl -sS http://{0.0.0.0,127.0.0.2}:7400/who | xargs)" 'outer outer'
    start_box --deny '* methods=GET'
    urls=$(echo http://{0.0.0.0,127.0.0.2,"$(uname -n)",localhost,127.0.0.1}:7400/who)
    for url in $urls; do
        same "$(inside "curl -s --noproxy '' -o /dev/null -w '%{http_code}' $url")" 502
    done
    inside 'python3 -m http.server -d inner 7400 >/dev/null 2>&1 &'
    eventually inside 'curl -so /dev/null http://127.0.0.1:7400/'
    for way in '' -p '-x socks5h://127.0.0.1:9051' '-H Host:app.test' -Z; do
        same "$(inside "curl -s --no-progress-meter --noproxy '' $way $urls" | xargs)" 'inner inner inner inner inner'
    done
    stop_box
    same "$(wc -l <~/served)" 3
    same "$(records '.event == "connect"' '.via, .verdict' | sort -u)" 'loopback allow'
}

@test "a client of the proxy on its own has no loopback to reach" {
    serve sbx-net proxy --listen 127.0.0.1:3128 --allow '*:*' 2>/dev/null
    eventually curl -sfo /dev/null -x 127.0.0.1:3128 http://good.test/
    for host in 0.0.0.0 127.0.0.2 localhost; do
        run -0 curl -si --noproxy '' -x 127.0.0.1:3128 "http://$host:3128/"
        said 'X-Proxy-Error: guarded-address'
    done
}
