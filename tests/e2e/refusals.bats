#!/usr/bin/env bats
# Nothing else leaves, and each refusal explains itself.
load common

@test "other names, ports and bare addresses are refused at every way in" {
    box_python --allow good.test:7001 --allow 203.0.113.11:7001 <<'END'
for way in WAYS:
    assert reaches(way, "good.test") and reaches(way, "203.0.113.11")
    for host in "bad.test", "sub.good.test", "good.test.bad.test", "203.0.113.10", "2001:db8:1::10":
        assert not reaches(way, host), (way, host)
END
    box_python --allow good.test <<<'assert not any(reaches(way, "good.test") for way in WAYS)'
    same "$(records '.verdict == "deny"' '.via, .host, .port, .reason')" \
        "$(printf '%s good.test 7001 not-listed\n' connect socks5 transparent)"
}

@test "a refusal names the host and the line that would allow it" {
    run -0 box --quiet -- curl -sSi http://bad.test:8080/
    said '403 Forbidden'
    said 'X-Proxy-Error: not-listed'
    said 'sbx-net allow bad.test:8080'
    run -0 box --quiet -- curl -sSi --noproxy '*' http://203.0.113.11/
    said 'sbx-net allow 203.0.113.11'
    run -35 box --quiet -- curl -sS --noproxy '*' https://203.0.113.11/
    said 'access denied'
    run -97 box --quiet -- curl -sS --proxy socks5h://127.0.0.1:9051 https://bad.test/
    said '(2)'
}

@test "the summary lists refusals, --quiet drops it, and --fail-on-deny gives 123" {
    run -0 box -- sh -c 'curl -s https://bad.test/ https://bad.test/; true'
    said 'bad.test:443  it is not on the allowlist (2 times)'
    said 'sbx-net allow bad.test'
    run -123 box --quiet --fail-on-deny -- sh -c 'curl -s https://bad.test/; true'
    same "$output" ''
    run -0 box --fail-on-deny --allow bad.test -- curl -s https://bad.test/
}

@test "a deny rule wins over every allow rule" {
    box_python --allow '*:*' --allow a.good.test:7001 --deny a.good.test --deny 203.0.113.11 <<'END'
for way in WAYS:
    assert reaches(way, "b.good.test")
    assert not reaches(way, "a.good.test") and not reaches(way, "bad.test")
END
    same "$(records '.verdict == "deny"' '.host, .reason, .rule' | sort -u)" \
        $'a.good.test deny-rule --deny:1\nbad.test deny-rule --deny:2'
}

@test "a refused name never reaches the DNS server, by any way in or record type" {
    box --quiet --allow good.test -- sh -c '
        for type in A AAAA TXT MX ANY HTTPS PTR; do
            dig secret.bad.test $type; dig +tcp @203.0.113.53 secret.good.test $type
        done
        dig -x 203.0.113.11
        for way in "" "-x socks5h://127.0.0.1:9051" "--noproxy .test"; do
            curl -s $way http://secret.bad.test/ https://secret.bad.test/
        done
        curl -s https://good.test/' >out
    same "$(grep -c NXDOMAIN out)" 15
    same "$(looked_up)" good.test
}

@test "a search domain of the host does not turn an allowed name into another" {
    cp /etc/resolv.conf saved
    echo 'search bad.test' >>/etc/resolv.conf
    run box --allow nowhere.test --allow good.test -- curl -s http://nowhere.test/ http://good.test/
    cat saved >/etc/resolv.conf
    same "$(looked_up | xargs)" 'good.test nowhere.test'
}

@test "UDP does not leave, and fails at once" {
    send='import socket; s = socket.socket(type=socket.SOCK_DGRAM); s.settimeout(10)
s.sendto(b"out", ("203.0.113.12", 7003)); print(s.recv(9))'
    run -1 box --allow '*:*' -- python3 -c "$send"
    said PermissionError
    [[ ! -s /mnt/logs/sink ]]
    run -0 python3 -c "$send"
}

@test "the host's loopback and own address are out of reach, whatever is allowed" {
    serve python3 -m http.server 7100 2>"$HOME/served"
    eventually curl -so /dev/null http://own.test:7100/
    curl -so /dev/null http://loop.test:7100/
    box_python --allow '*:*' --allow 'own.test:7100 private' --allow 'loop.test:7100 private' <<'END'
for way in WAYS:
    for host in ("127.0.0.1", "localhost", "0.0.0.0", "::1", "::ffff:127.0.0.1", "loop.test",
                 "own.test", "198.51.100.2", "2001:db8::2"):
        try:
            assert exchange(dial(way, host, 7100), b"\0\r\n\r\n") is None, (way, host)
        except (Refused, ConnectionError):
            pass
END
    same "$(wc -l <"$HOME/served")" 2
    same "$(records '.verdict == "deny"' .reason | sort -u)" guarded-address
    same "$(records '.event == "connect" and .verdict == "allow"' .via | sort -u)" loopback
}

@test "a name that resolves to a private address needs the private option" {
    run -0 box --allow private.test --allow '*' -- curl -sSi http://private.test/
    said 'X-Proxy-Error: guarded-address'
    said "sbx-net allow 'private.test private'"
    [[ ! -s /mnt/logs/web ]]
    run -0 box --allow 'private.test private' -- curl -sS http://private.test/
    same "$output" 'hello from private.test'
    run -0 box --allow private.test --allow 10.9.0.0/16 -- curl -sS http://private.test/
    same "$output" 'hello from private.test'
}

@test "a fake IP that was never handed out is refused" {
    box_python --allow '*:*' <<'END'
assert not any(reaches(way, "198.18.0.1") for way in WAYS)
assert socket.gethostbyname("good.test") == "198.18.0.1"
assert all(reaches(way, "198.18.0.1") for way in WAYS)
END
}

@test "a tunnel with another site's SNI, or none, delivers nothing" {
    box_python --allow sink.test --allow bad.test <<'END'
for way in WAYS:
    for name in "bad.test", "x.sink.test", None:
        assert exchange(dial(way, "sink.test", 443), hello(name)) == b"\x15\3\3\0\2\2\x31"
END
    [[ ! -s /mnt/logs/sink ]]
    same "$(records '.id == 1 and .event == "connect"' '.verdict, .reason, .claimed')" \
        $'allow rule null\ndeny sni-mismatch bad.test'
    box_python --allow sink.test <<<'assert int(exchange(dial("connect", "sink.test", 443), hello("SINK.test")))'
    grep -qa SINK.test /mnt/logs/sink
}

@test "an 8 KB hello gets the same verdict however it is cut" {
    box_python --allow sink.test:443,7003 <<'END'
for port in 443, 7003:
    for record_size in 1, 7, 512, 16384:
        for read_size in 3, 1000, 100000:
            good, bad = (hello(name, 8000, record_size) for name in ("sink.test", "bad.test"))
            assert len(good) > 8000
            assert exchange(dial("connect", "sink.test", port), *cut(good, read_size)) == b"%d" % len(good)
            assert exchange(dial("connect", "sink.test", port), *cut(bad, read_size)) in (b"\x15\3\3\0\2\2\x31", None)
END
    same "$(records '.verdict == "deny"' .reason | uniq -c | xargs)" '24 sni-mismatch'
    same "$(records '.event == "close" and .sni == "bad.test"' .sent | uniq)" 0
}

@test "a connection by address cannot name a denied host" {
    run -0 box --allow 203.0.113.11 -- curl -sS --connect-to ::203.0.113.11: https://bad.test/
    run -35 box --allow 203.0.113.11 --deny bad.test -- curl -sS --connect-to ::203.0.113.11: https://bad.test/
    run -0 box --allow 203.0.113.11 --deny bad.test -- curl -sS -H 'Host: bad.test' http://203.0.113.11/
    said 'a deny rule covers it'
}

@test "a second request with another Host delivers nothing" {
    box_python --allow good.test <<'END'
request = b"GET %s/ HTTP/1.1\r\nHost: %s\r\n\r\n"
streams = [(dial(way, "good.test", 80), b"") for way in WAYS]
for stream, target in streams + [(socket.create_connection(("127.0.0.1", 9050)), b"http://good.test")]:
    stream.sendall(request % (target, b"good.test") * 2 + request % (target, b"bad.test"))
    assert [response(stream)[0] for _ in range(3)] == [200, 200, 403]
END
    same "$(uniq -c /mnt/logs/web | xargs)" '8 203.0.113.10 good.test GET / HTTP/1.1'
    same "$(records '.event == "connect" and .verdict == "deny"' '.reason, .claimed' | uniq)" \
        'host-mismatch bad.test'
}

@test "each request on one proxy connection is checked for its own host" {
    box_python --allow .good.test <<'END'
stream = socket.create_connection(("127.0.0.1", 9050))
for host, status in (b"good.test", 200), (b"a.good.test", 200), (b"bad.test", 403):
    stream.sendall(b"GET http://%s/ HTTP/1.1\r\nHost: %s\r\n\r\n" % (host, host))
    assert response(stream)[0] == status
END
    same "$(cut -d' ' -f2 /mnt/logs/web | xargs)" 'good.test a.good.test'
}

@test "port 443 carries only TLS or SSH, and port 80 only HTTP, unless the rule says raw" {
    box_python --allow sink.test <<'END'
for port in 80, 443:
    assert exchange(dial("connect", "sink.test", port), b"\0binary") is None
assert exchange(dial("connect", "sink.test", 443), b"SSH-2.0-x\r\n") == b"11"
END
    same "$(cat /mnt/logs/sink)" $'SSH-2.0-x\r'
    box_python --allow 'sink.test raw' <<'END'
for port in 80, 443:
    assert exchange(dial("connect", "sink.test", port), b"\0binary") == b"7"
END
}

@test "all spellings of a name agree at every way in" {
    box_python --allow .Good.Test.:7001 --deny NO.good.test <<'END'
for way in WAYS:
    for spell in str, str.upper, lambda name: name.title() + ".":
        assert reaches(way, spell("good.test")) and not reaches(way, spell("no.good.test"))
END
    same "$(records .host '.host, .verdict' | sort -u)" $'good.test allow\nno.good.test deny'
}

@test "malformed names are refused with no look-up" {
    box_python --allow '*:*' <<'END'
for way in "connect", "socks5":
    for host in ("good.test\0.bad.test", "good.test\r\nX: y", "good%2etest", "x" * 64 + ".good.test",
                 "0x7f.1", "2130706433", "127.1", "0313.0.113.10", "good..test", "\x1b[2J.test", ""):
        assert not reaches(way, host), (way, host)
    assert reaches(way, "x" * 63 + ".good.test")
END
    same "$(looked_up)" "$(printf 'x%.0s' {1..63}).good.test"
    same "$(records '.verdict == "deny"' .reason | sort -u | xargs)" 'invalid-host protocol'
}

@test "text from the sandbox reaches the terminal and the log as text" {
    run -0 box -- python3 -c 'from client import *; reaches("socks5", "\x1b]0;x\x07\xff\n.test")'
    said '\x1b]0;x\x07\xff\x0a.test'
    same "$(records '.verdict == "deny"' .host)" '\x1b]0;x\x07\xff\x0a.test'
}

@test "the second hello that a server asks for is checked like the first" {
    box_python --allow sink.test:7006 <<'END'
for name in "sink.test", "bad.test":
    stream = dial("connect", "sink.test", 7006)
    stream.sendall(hello("sink.test"))
    assert len(stream.recv(100)) == 43
    exchange(stream, b"\x14\3\3\0\1\1", hello(name))
END
    same "$(grep -ao '\(sink\|bad\)\.test' /mnt/logs/sink)" sink.test
    logged '.reason == "sni-mismatch" and .claimed == "bad.test"'
}
