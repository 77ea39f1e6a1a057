#!/usr/bin/env bats
# `GET https://...` sent to the proxy port. With no inspection the TLS helper serves it, and with some the proxy.
load common
load secure

MODES=('--allow=unused.test' '--allow=unused.test inspect')

client() {
    cat <<'END'
import hashlib, http.client, os
proxy = http.client.HTTPConnection("127.0.0.1", 9050)
def send(method, url, body=None, **headers):
    proxy.request(method, url, body, headers)
    reply = proxy.getresponse()
    return reply.status, reply.read()
END
    cat
}

@test "an https URL in absolute form is fetched over TLS, between plain requests too" {
    export OUTSIDE
    OUTSIDE=$(curl -sS https://good.test/)
    for mode in "${MODES[@]}"; do
        client <<'END' | box_python --allow good.test:80,443,9443 --env OUTSIDE "$mode"
hello = os.environ["OUTSIDE"].encode() + b"\n"
for scheme in "https", "https", "http", "HTTPS":
    assert send("GET", scheme + "://good.test/", Host="good.test") == (200, hello)
large = open("/mnt/www/large", "rb").read()
assert send("GET", "https://good.test/large") == (200, large)
assert send("POST", "https://good.test:9443/hash", large) == (200, hashlib.sha256(large).hexdigest().encode())
assert send("GET", "https://bad.test/")[0] == 403
assert send("GET", "https://good.test/", Host="bad.test")[0] == 403
assert exchange(dial("connect", "good.test", 80), b"GET https://good.test/plain HTTP/1.1\r\n\r\n").startswith(b"HTTP/1.1 403")
END
        same "$(records '.event == "connect" and .verdict == "allow"' .port | xargs)" '443 80 443 9443 443 80'
        nothing_left
    done
    run -1 grep -E 'bad.test|/plain' /mnt/logs/web
}

@test "a server with a bad certificate gets no request, and a cut response is no whole one" {
    for port in 9444 9445 9446; do run -60 curl -s "https://good.test:$port/"; done
    for mode in "${MODES[@]}"; do
        : >/mnt/logs/sink
        client <<'END' | box_python --allow good.test:80,9443-9446 "$mode"
for port in 9444, 9445, 9446:
    status, body = send("GET", f"https://good.test:{port}/")
    assert status == 502 and b"certificate is not valid" in body, body
assert send("GET", "https://good.test:80/")[0] == 502
stream = socket.create_connection(("127.0.0.1", 9050))
stream.sendall(b"GET https://good.test:9443/cut HTTP/1.0\r\n\r\n")
assert read_until(stream, b"partial").endswith(b"partial")
send("GET", "https://good.test:9443/reset-now")
assert exchange(stream) is None
stream = socket.create_connection(("127.0.0.1", 9050))
stream.sendall(b"GET https://good.test:9443/whole HTTP/1.0\r\n\r\n")
assert read_all(stream).endswith(b"served\n")
END
        same "$(seen .target | xargs)" '/cut /reset-now /whole'
    done
    client <<<'assert send("GET", "https://good.test:9444/")[0] == 200' |
        box_python --allow good.test:9444 --upstream-ca /mnt/servers/self-signed.pem
}

@test "rules and secrets apply to an https URL in absolute form" {
    export KEY=real-value
    client <<'END' | box_python --allow 'good.test:9443 methods=GET' --allow a.good.test:9443 --secret KEY@good.test:9443
key = os.environ["KEY"]
assert send("GET", "https://good.test:9443/", key=key)[0] == 200
assert send("POST", "https://good.test:9443/", key=key)[0] == 403
assert send("GET", "https://a.good.test:9443/", key=key)[0] == 200
END
    same "$(seen '.host, .method, .key == "real-value"')" $'good.test:9443 GET true\na.good.test:9443 GET false'
}

@test "the TLS helper starts only when it is needed, and is confined" {
    start_box --allow good.test
    inside 'curl -sSf https://good.test/ http://good.test/'
    run -1 pgrep -x 'sbx-net tls'
    client <<<'assert send("GET", "https://good.test/")[0] == 200' | inside_python
    grep -q 'Seccomp:.2' "/proc/$(pgrep -x 'sbx-net tls')/status"
    stop_box
    nothing_left
}
