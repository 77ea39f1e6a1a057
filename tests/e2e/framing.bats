#!/usr/bin/env bats
# Whatever the framing, nginx receives exactly the requests that were checked.
load common

# Sends each case by the proxy port and through a tunnel. SMUGGLED is a request for another site.
PRELUDE='SMUGGLED = b"GET /smuggled HTTP/1.1\r\nHost: bad.test\r\n\r\n"
def send(fields, body=b"", version=b"1.1", size=9999):
    answers = []
    for stream, target in (dial("connect", "good.test", 80), b""), (socket.create_connection(("127.0.0.1", 9050)), b"http://good.test"):
        data = b"POST %s/ HTTP/%s\r\nHost: good.test\r\n%s\r\n%s" % (target, version, fields, body)
        answers.append([int(part[:3]) for part in (exchange(stream, *cut(data, size)) or b"").split(b"HTTP/1.1 ")[1:]])
    return answers
'

frames() {
    { echo "$PRELUDE"; cat; } | box_python --allow good.test
}

received() { cut -d' ' -f2-4 /mnt/logs/web | sort; }
checked() { records '.event == "request" and .verdict == "allow"' '.host, .method, .path' | sort; }

@test "nginx does serve a request that follows another, which is the hole to be closed" {
    python3 -c "from client import *
$PRELUDE
exchange(socket.create_connection(('good.test', 80)), b'GET / HTTP/1.1\r\nHost: good.test\r\n\r\n' + SMUGGLED)"
    received | grep -x 'bad.test GET /smuggled'
}

@test "ambiguous lengths, codings and line ends deliver nothing" {
    frames <<'END'
n = len(SMUGGLED)
for fields in (b"Content-Length: 0\r\nContent-Length: %d\r\n" % n, b"Content-Length: %d\r\n" % n * 2,
               b"Content-Length: 0, %d\r\n" % n, b"Content-Length: +%d\r\n" % n, b"Content-Length: 0x%x\r\n" % n,
               b"Content-Length: %d\r\n" % (2**64 + n), b"Content-Length : %d\r\n" % n,
               b"Content-Length: %d\r\nTransfer-Encoding: chunked\r\n" % n, b"Transfer-Encoding: chunked\r\n" * 2,
               b"Transfer-Encoding: gzip, chunked\r\n", b"Transfer-Encoding: identity\r\n", b"Transfer-Encoding: xchunked\r\n",
               b"Transfer-Encoding:\x0bchunked\r\n", b"Transfer-Encoding:\r\n chunked\r\n", b"X: y\r\n Content-Length: %d\r\n" % n,
               b"X: y\nContent-Length: %d\r\n" % n, b"X: y\rContent-Length: %d\r\n" % n, b"X: y\r\n\n" + SMUGGLED,
               b"X: \0\r\n", b"Host: bad.test\r\n"):
    assert send(fields, SMUGGLED) == [[403], [400]], fields
assert send(b"Transfer-Encoding: chunked\r\n", b"0\r\n\r\n", b"1.0") == [[403], [400]]
END
    same "$(received)" ''
}

@test "a request inside a body stays a body, however it arrives" {
    frames <<'END'
for size in 1, 9999:
    assert send(b"Content-Length: %d\r\n" % len(SMUGGLED), SMUGGLED, size=size) == [[200]] * 2
    assert send(b"transfer-encoding: Chunked\r\n", b"%X;a=b\r\n%s\r\n0\r\nX: y\r\n\r\n" % (len(SMUGGLED), SMUGGLED), size=size) == [[200]] * 2
END
    same "$(received | uniq -c | xargs)" '8 good.test POST /'
    same "$(checked)" "$(received)"
}

@test "a body with doubtful chunks ends its connection" {
    frames <<'END'
for chunks in (b"0\n\n", b"0\r\n\n", b"1\r\nab\r\n0\r\n\r\n", b"0x0\r\n\r\n", b"-0\r\n\r\n", b"0;a\nb\r\n\r\n", b"0;a=\"\r\n\r\n",
               b"10000000000000000\r\n\r\n", b" 0\r\n\r\n", b"0\r\nHost: bad.test\r\n\r\n"):
    assert all(len(answers) <= 1 for answers in send(b"Transfer-Encoding: chunked\r\n", chunks + SMUGGLED)), chunks
END
    run -1 grep bad.test /mnt/logs/web
    same "$(records '.event == "connect" and .verdict == "deny"' .reason | uniq -c | xargs)" '20 protocol'
}

@test "pipelined requests, and those after a refused upgrade, are each checked" {
    frames <<'END'
GOOD = b"GET http://good.test/quiet/ HTTP/1.1\r\nHost: good.test\r\n\r\n"
for fields in (b"", b"Connection: Upgrade\r\nUpgrade: websocket\r\n", b"Connection: Upgrade\r\nUpgrade: h2c\r\n",
               b"Expect: 100-continue\r\nContent-Length: 0\r\n"):
    for answers in send(fields, GOOD + SMUGGLED + GOOD):
        assert [status for status in answers if status != 100] in ([200, 404, 403], [200, 404, 400]), (fields, answers)
END
    same "$(received | uniq -c | xargs)" '8 good.test GET /quiet/ 8 good.test POST /'
    same "$(checked)" "$(received)"
}
