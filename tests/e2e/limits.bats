#!/usr/bin/env bats
# Past each limit the refusal is quick and clear, and other traffic goes on.
load common
export WAIT_SECONDS=240

descriptors() { find "/proc/$(proxy_pid)/fd" -mindepth 1 | wc -l; }
kibibytes() { awk "/^$1:/ { print \$2 }" "/proc/$(proxy_pid)/status"; }
cap_memory() { sanitized || prlimit --pid "$(proxy_pid)" --as=$(($1 << 20)); }

@test "a head or a hello may be as large as its limit, and no larger" {
    box_python --allow sink.test --allow good.test:7001 <<'END'
def head(size):
    return b"GET / HTTP/1.1\r\nHost: sink.test\r\nX: ".ljust(size - 4, b"x") + b"\r\n\r\n"
assert exchange(dial("connect", "sink.test", 80), head(65536)) == b"65536"
stream = dial("connect", "sink.test", 80)
stream.sendall(head(65537)[:65536])
assert b"X-Proxy-Error: protocol" in read_all(stream)
assert int(exchange(dial("connect", "sink.test", 443), hello("sink.test", 16380 - len(hello("sink.test", 1000)) + 1000))) > 16000
stream = dial("connect", "sink.test", 443)
stream.sendall(hello("sink.test", 16400, 100)[:105])
assert read_all(stream) == b"\x15\3\3\0\2\2\x31"
assert reaches("connect", "good.test")
END
}

@test "200,000 refused names are all counted, in a log of bounded size" {
    start_box --quiet --allow good.test:7001
    cap_memory 48
    inside_python <<'END'
assert query_all(f"name{n}.bad.test" for n in range(200000)) == {3: 200000}
assert reaches("transparent", "good.test")
END
    stop_box
    same "$(records '.verdict == "deny"' '.count // 1' | jq -s 'add, length < 22000' | xargs)" '200000 true'
    logged '.host == "(others)" and .reason == "not-listed" and .count > 1'
    same "$(looked_up)" good.test
}

@test "200,000 names to be asked about take only half of the fake IPs" {
    start_box --quiet --approval ask --allow good.test:7001
    cap_memory 64
    inside_python <<'END'
assert query_all(f"{n}.{'x' * 60}.{'y' * 60}.{'z' * 60}.bad.test" for n in range(200000)) == {0: 65535, 2: 134465}
assert reaches("transparent", "good.test")
END
    stop_box
    same "$(records '.verdict == "deny"' .reason | uniq)" limit
}

@test "out of descriptors, new connections are refused and open ones go on" {
    ulimit -n 424
    box_python --allow good.test:7001 <<'END'
streams = [dial("connect", "good.test", 7001) for _ in range(100)]
try:
    dial("connect", "good.test", 7001)
    assert False
except Refused as refusal:
    assert b"X-Proxy-Error: limit" in refusal.args[0]
flood = [socket.create_connection(("good.test", 7001)) for _ in range(310)]
for stream in streams:
    assert exchange(stream, b"echo") == b"welcome\necho"
for stream in flood:
    stream.close()
assert any(reaches("connect", "good.test") for _ in range(1000))
END
    logged '.reason == "limit"'
}

@test "thousands of stalled connections cannot use up memory, or harm one that moves" {
    start_box --quiet --allow good.test:80,7001
    cap_memory 200
    inside_python <<'END'
import subprocess
allow_many_files()
steady = dial("connect", "good.test", 7001)
download = subprocess.Popen("curl -sSf --limit-rate 10M -o large http://good.test/large".split())
stalled = []
for _ in range(20):  # they never read
    stalled.append(dial("connect", "good.test", 80))
    stalled[-1].sendall(b"GET /large HTTP/1.1\r\nHost: good.test\r\n\r\n")
for _ in range(3000):  # they never finish
    stalled.append(socket.create_connection(("127.0.0.1", 9050)))
    stalled[-1].sendall(b"GET http://good.test/ HTTP/1.1\r\nX: " + b"x" * 65000)
assert download.wait() == 0 and exchange(steady, b"echo") == b"welcome\necho"
assert reaches("connect", "good.test")
END
    stop_box
    cmp large /mnt/www/large
    logged '.reason == "limit"'
}

@test "slow senders are cut off; 100,000 mixed connections are all logged, and leave nothing" {
    start_box --quiet --allow good.test:80,443,7001,7004
    cap_memory 48
    cat >mixed.py <<'END'
import multiprocessing, sys
from client import *
GET = b"GET /quiet HTTP/1.1\r\nHost: good.test\r\nConnection: close\r\n\r\n"
WRONG, ADDRESS = hello("bad.test"), socket.gethostbyname("good.test")
def connect(n):
    way = WAYS[n % 3]
    if n % 100 == 0:
        assert exchange(dial(way, ADDRESS, 7004), b"\0") is None
    elif n % 10 == 1:
        assert exchange(dial(way, ADDRESS, 443), WRONG)[0] == 0x15
    elif n % 10 in (2, 3, 4):
        assert b"403" in exchange(socket.create_connection(("127.0.0.1", 9050)), b"CONNECT bad.test:1 HTTP/1.1\r\n\r\n")
    else:
        with dial(way, ADDRESS, 80) as stream:
            stream.sendall(GET)
            assert read_all(stream).endswith(b"ok\n")
multiprocessing.Pool(4).map(connect, range(int(sys.argv[1])))
END
    cat >slow.py <<'END'
import select
from client import *
starts = {socket.create_connection(("127.0.0.1", 9050)): b"CONNECT " + b"x" * 99,
          socket.create_connection(("127.0.0.1", 9051)): b"\5\xff" + b"\0" * 99,
          dial("connect", "good.test", 80): b"GET /" + b"x" * 99, dial("connect", "good.test", 443): hello("good.test")}
idle = dial("connect", "good.test", 7001)
for second in range(60):
    for stream, data in starts.items():
        stream.send(data[second:second + 1])
    for stream in select.select(list(starts), [], [], 1)[0]:
        del starts[stream]
    if not starts:
        break
assert not starts and exchange(idle, b"echo") == b"welcome\necho"
END
    python="PYTHONPATH=$PYTHONPATH python3 -B"
    inside "$python mixed.py 1000"
    settled() { [[ -z $(ss -Htn state connected exclude time-wait dst 203.0.113.10) ]]; }
    eventually settled
    before=$(descriptors) memory=$(kibibytes RssAnon)
    inside "$python slow.py & $python mixed.py 99000 && wait \$!"
    back() { (($(descriptors) <= before)); }
    eventually back
    sanitized || (($(kibibytes RssAnon) < memory + 256))
    stop_box
    same "$(jq -rn 'reduce (inputs | select(.event == "connect" or .event == "close")) as $r ({}; .[$r.reason // "close"] += ($r.count // 1))
        | [.rule, .close, ."not-listed", ."sni-mismatch", .protocol] | join(" ")' "$LOGS"/*)" '70003 70003 30000 10000 4'
}
