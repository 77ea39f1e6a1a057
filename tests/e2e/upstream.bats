#!/usr/bin/env bats
# Company networks: a real Squid is the only way out, and there is no working DNS.
load common

PASSWORD='hush:@/x'
PROXY='http://me:hush%3A%40%2Fx@localhost:3128'
SQUID=/mnt/servers/squid

setup_file() {
    mkdir -p $SQUID
    echo "me:$(openssl passwd -apr1 "$PASSWORD")" >$SQUID/users
    write $SQUID/conf 'http_port 127.0.0.1:3128' 'dns_nameservers 203.0.113.53' 'visible_hostname test' \
        "auth_param basic program /usr/lib/squid/basic_ncsa_auth $SQUID/users" 'acl known proxy_auth REQUIRED' \
        'acl tunnels port 443 7001' 'http_access deny CONNECT !tunnels' 'http_access allow known' \
        'cache deny all' "access_log stdio:$SQUID/access" 'cache_log /dev/null' "pid_filename $SQUID/pid" 'pinger_enable off'
    squid -N -f $SQUID/conf 2>/dev/null 3>&- &
    eventually curl -so /dev/null http://127.0.0.1:3128/
    cp /etc/resolv.conf $SQUID/resolv.conf
    echo 'nameserver 203.0.113.54' >/etc/resolv.conf
}

teardown_file() {
    cat $SQUID/resolv.conf >/etc/resolv.conf
    kill -KILL "$(cat $SQUID/pid)"
}

@test "every way in goes through Squid, by name, taken from the caller's variables" {
    run -22 box --allow good.test -- curl -sf http://good.test/
    https_proxy=$PROXY box --allow good.test --allow good.test:7001 -- sh -ec '
        for way in "" -p "-x socks5h://127.0.0.1:9051" "--noproxy good.test"; do
            curl -sS $way https://good.test/ http://good.test/ http://good.test/
        done
        curl -sS http://good.test/large | cmp - /mnt/www/large
        python3 -c "from client import *; assert all(reaches(way, \"good.test\") for way in WAYS)"' >out
    same "$(uniq -c out | xargs)" '12 hello from good.test'
    same "$(records '.event == "close"' .address | uniq)" 127.0.0.1
    grep -q 'CONNECT good.test:443 me' $SQUID/access
    grep -q 'GET http://good.test/ me' $SQUID/access
}

@test "an https URL in absolute form goes through a tunnel of Squid's" {
    box_python --upstream-proxy "$PROXY" --allow a.good.test <<'END'
stream = socket.create_connection(("127.0.0.1", 9050))
stream.sendall(b"GET https://a.good.test/ HTTP/1.1\r\n\r\n")
assert response(stream) == (200, b"hello from a.good.test\n")
END
    eventually grep -q 'CONNECT a.good.test:443 me' $SQUID/access
}

@test "our policy applies first" {
    box_python --upstream-proxy "$PROXY" --allow sink.test --allow '*:7001' --deny bad.test <<'END'
assert reaches("connect", "203.0.113.10")
assert not any(reaches(way, host) for way in WAYS for host in ("bad.test", "10.9.0.10"))
assert exchange(dial("connect", "sink.test", 443), hello("bad.test")) == b"\x15\3\3\0\2\2\x31"
END
    run -1 grep -E 'bad.test|10.9.0' $SQUID/access /mnt/logs/{dns,sink}
}

@test "the password reaches neither the command, the server nor the log" {
    https_proxy=$PROXY box --env 'https_*' --allow '*:*' -- sh -c '
        curl -si http://good.test:8080/ http://nowhere.test/ http://good.test:7999/
        curl -si -X TRACE -H "Max-Forwards: 0" http://good.test/
        curl -si -X OPTIONS -H "Max-Forwards: 0" http://good.test/
        cat /proc/*/environ /proc/*/cmdline' >out 2>&1 || true
    same "$(grep -a '^HTTP/' out | cut -d' ' -f2 | xargs)" '200 502 502 403 502'
    encoded=$(printf 'me:%s' "$PASSWORD" | base64)
    run -1 grep -a -e hush -e "$encoded" out "$LOGS"/*
    run -0 box --allow 203.0.113.10 -- curl -si -X TRACE http://203.0.113.10/
    said '405 Not Allowed'
    run -125 box --upstream-proxy https://me:hush@localhost -- true
    [[ $output != *hush* ]]
}

@test "a proxy that says no, or is not there, gives 502 with the cause" {
    fails() {
        run -0 box --fail-on-deny --allow 'good.test:*' --upstream-proxy "$1" -- python3 -c \
            "from client import *; print(exchange(socket.create_connection(('127.0.0.1', 9050)), b'$2 HTTP/1.1\r\n\r\n'))"
        said '502 Bad Gateway'
        said "$3"
    }
    fails http://me:wrong@127.0.0.1:3128 'CONNECT good.test:443' 'wants other credentials'
    fails 127.0.0.1:3128 'GET http://good.test/' 'wants other credentials'
    fails "$PROXY" 'CONNECT good.test:22' 'forbids it'
    fails 127.0.0.1:3129 'CONNECT good.test:443' 'does not answer'
}

@test "NO_PROXY and none go direct" {
    route() { box "$@" --allow '*' -- curl -so out http://203.0.113.10/ && records '.event == "close"' .address; }
    export https_proxy=$PROXY
    same "$(NO_PROXY=localhost,.good.test route)" 127.0.0.1
    same "$(NO_PROXY='localhost, 203.0.113.0/24' route)" 203.0.113.10
    same "$(route --upstream-proxy none)" 203.0.113.10
}

@test "a SOCKS5 proxy gets the name and the password" {
    serve python3 -c 'from client import *
listener = socket.create_server(("127.0.0.1", 1080))
listener.settimeout(None)
print(flush=True)
while True:
    stream = listener.accept()[0]
    assert stream.recv(9) == b"\5\2\0\2"
    stream.sendall(b"\5\2")
    known = stream.recv(99) == b"\1\2me\4hush"
    stream.sendall(b"\1\0" if known else b"\1\1")
    if known and stream.recv(99) == b"\5\1\0\3\x09good.test\x1b\x59":
        stream.sendall(b"\5\0\0\3\1x\0\0welcome\n")
    stream.close()' >~/listening
    eventually test -s ~/listening
    box_python --upstream-proxy socks5://me:hush@127.0.0.1 --allow good.test:7001 <<<'assert all(reaches(way, "good.test") for way in WAYS)'
    box_python --upstream-proxy socks5://me:oops@127.0.0.1 --allow good.test:7001 <<<'assert not reaches("connect", "good.test")'
}
