#!/usr/bin/env bats
# When something breaks, nothing flows unjudged, no cut stream looks whole, and one message says why.
load common

restore_resolver() { echo 'nameserver 203.0.113.53' >/etc/resolv.conf; }

@test "a process of ours that is killed at any stage takes the run with it, with one message" {
    # Each call is one that only init, or only the proxy, makes; strace kills it there.
    for call in unshare mount open_tree pivot_root setns epoll_create1 epoll_wait accept4; do
        ASAN_OPTIONS=detect_leaks=0 run -125 strace -fqo /dev/null -e "inject=$call:signal=KILL" -e "trace=$call" \
            sbx-net run --allow good.test -- sh -c 'curl -s http://good.test/; sleep 60; touch finished'
        same "$call: $(grep -c '^sbx-net: ' <<<"$output")" "$call: 1"
        eventually nothing_left
    done
    [[ ! -e finished && ! -s /mnt/logs/web ]]
    strace -fqo /dev/null -e trace=none sbx-net run --allow good.test -- curl -sf http://good.test/ || sanitized
    [[ -s /mnt/logs/web ]]
}

@test "a supervisor that is killed at any stage leaves nothing" {
    cp /bin/sleep lingerer
    for call in socketpair:when=2 clone:when=2 bind memfd_create write sendmsg poll:when=2; do
        run strace -qo /dev/null -e "inject=$call:signal=KILL" sbx-net run -- ./lingerer 30
        same "$call: $status" "$call: 137"
        eventually nothing_left
    done
}

@test "when init is killed the run ends, and says so" {
    start_box
    kill -KILL "$(pgrep -P "$BOX" -x sbx-net)"
    wait "$BOX" || status=$?
    same "$status" 125
    same "$(cat ~/notices)" "sbx-net: the sandbox's init process ended before the command did"
}

@test "a proxy that dies resets both ends of an open stream" {
    serve python3 -c 'from client import *
stream = socket.create_server(("127.0.0.1", 7100)).accept()[0]
stream.sendall(b"start")
print(exchange(stream) if stream.recv(1) == b"" else "?")' >~/server 2>&1
    eventually sh -c 'ss -Htl sport = 7100 | grep -q .'
    start_box --host-port 7100
    inside 'cat </dev/tcp/127.0.0.1/7100 >out 2>&1 &'
    eventually grep -q start out
    kill -STOP "$BOX" # or it would end the command before that could tell
    pkill -KILL -x 'sbx-net proxy'
    eventually grep -q 'reset by peer' out
    eventually grep -q ConnectionResetError ~/server
}

@test "a reset by the client reaches the server as a reset, and is logged" {
    serve python3 -c 'from client import *
server = socket.create_server(("127.0.0.1", 7100))
for _ in range(2):
    stream = server.accept()[0]
    stream.sendall(stream.recv(1))
    try: print(read_all(stream), flush=True)
    except ConnectionResetError: print("reset", flush=True)' >~/server
    eventually sh -c 'ss -Htl sport = 7100 | grep -q .'
    box_python --host-port 7100 <<'END'
for linger in 0, 1:
    with socket.create_connection(("127.0.0.1", 7100)) as stream:
        stream.sendall(b"x")
        stream.recv(1)
        stream.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", linger, 0))
END
    eventually grep -q reset ~/server
    same "$(cat ~/server)" $'b\'\'\nreset'
    logged '.error == "reset by the client"'
}

@test "a silent DNS server fails its names within seconds, and known ones go on" {
    serve python3 -c 'from client import *; import time
silent = socket.socket(type=socket.SOCK_DGRAM); silent.bind(("127.0.0.1", 53)); time.sleep(60)'
    eventually sh -c 'ss -Hul sport = 53 | grep -q .'
    start_box --allow '.good.test:*'
    inside 'curl -sf http://good.test/'
    echo 'nameserver 127.0.0.1' >/etc/resolv.conf
    run inside_python <<'END'
socket.setdefaulttimeout(20)
waiting = [socket.create_connection(("127.0.0.1", 9050)) for _ in range(513)]
for n, stream in enumerate(waiting):
    stream.sendall(b"CONNECT n%d.good.test:7001 HTTP/1.1\r\n\r\n" % n)
assert reaches("connect", "good.test")
answers = [read_all(stream) for stream in waiting]
assert sum(b"502 Bad Gateway" in answer for answer in answers) == 512
assert sum(b"X-Proxy-Error: limit" in answer for answer in answers) == 1
END
    restore_resolver
    same "$status" 0
    inside 'curl -sf http://new.good.test/'
    stop_box
}

@test "a change of resolv.conf counts from the next look-up" {
    echo 'nameserver 203.0.113.54' >/etc/resolv.conf
    start_box --allow .good.test
    run inside 'curl -sS http://a.good.test/'
    restore_resolver
    said 'cannot reach it'
    inside 'curl -sf http://b.good.test/'
    stop_box
}

@test "a full disk stops a run from starting" {
    run -1 cp /mnt/www/large /mnt/small/filler
    run box --log /mnt/small/audit -- touch ran
    rm /mnt/small/*
    same "$status: $output" '125: sbx-net: cannot write the audit log /mnt/small/audit: No space left on device'
    [[ ! -e ran ]]
}
