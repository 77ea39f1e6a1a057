#!/usr/bin/env bats
# A rule that takes access away takes effect, whatever else is going on.
load common
load secure

fetches() { inside "curl -sf http://$1/" >/dev/null; }
is_refused() { [[ $(inside "curl -s -o /dev/null -w '%header{x-proxy-error}' http://$1/") == "$2" ]]; }

# Runs a command line ten times a second, until the test ends.
keep_doing() { serve bash -c "while sleep 0.1; do $1; done"; }

@test "allow, deny and remove take effect while the file keeps changing" {
    printf '%s\n' .good.test bad.test >"$ALLOWLIST"
    start_box
    keep_doing "echo '# edited' >>$ALLOWLIST"
    fetches a.good.test
    echo '!a.good.test' >>"$ALLOWLIST"
    eventually is_refused a.good.test deny-rule
    fetches bad.test
    sbx-net remove bad.test
    eventually is_refused bad.test not-listed
    echo six.test >>"$ALLOWLIST"
    eventually fetches six.test
    fetches b.good.test
}

@test "a deny rule holds while a program keeps writing the file anew, and goes once that has stopped" {
    echo .good.test >"$ALLOWLIST"
    start_box
    fetches a.good.test
    keep_doing "echo .good.test >$ALLOWLIST; sleep 0.05; echo '!a.good.test' >>$ALLOWLIST"
    eventually is_refused a.good.test deny-rule
    for _ in $(seq 30); do is_refused a.good.test deny-rule; done
    kill "${STARTED[@]}"
    wait "${STARTED[@]}" || true
    echo .good.test >"$ALLOWLIST"
    eventually fetches a.good.test
}

@test "a deny rule holds while the file is open for writing, or has a bad line; an allow rule waits" {
    echo .good.test >"$ALLOWLIST"
    start_box
    exec 8>>"$ALLOWLIST"
    printf '%s\n' bad.test '!a.good.test' >&8
    printf '!b.good.test' >&8
    eventually is_refused a.good.test deny-rule
    fetches b.good.test
    is_refused bad.test not-listed
    printf '.example\nno/good\n!c.good.test\n' >&8
    exec 8>&-
    eventually is_refused c.good.test deny-rule
    eventually grep "keeping the old rules.*$ALLOWLIST:5" ~/notices
    is_refused bad.test not-listed
    fetches b.good.test
}

@test "removing raw closes the connections that needed it, and no other" {
    echo 'sink.test raw' >"$ALLOWLIST"
    box_python <<'END' 3>&- &
starts = [(80, b"\0raw"), (80, hello("sink.test")), (80, b"GET / HTTP/1.0\r\n\r\n"), (443, b"\0raw"), (443, hello(None)),
          (443, b"GET / HTTP/1.1\r\nHost: sink.test\r\n\r\n")]
needy = [dial("connect", "sink.test", port) for port, _ in starts]
for stream, (_, data) in zip(needy, starts):
    stream.sendall(data)
fine = {dial("connect", "sink.test", 443): hello("sink.test"), dial("connect", "sink.test", 443): b"SSH-2.0-x\r\n",
        dial("connect", "sink.test", 80): b"GET / HTTP/1.1\r\nHost: sink.test\r\n\r\n"}
for stream, data in fine.items():
    stream.sendall(data)
unused = dial("connect", "sink.test", 443)
open("sent", "w").write(str(sum(len(data) for _, data in starts) + sum(map(len, fine.values()))))
for stream in needy:
    try:
        assert stream.recv(1) is None
    except ConnectionResetError:
        pass
assert exchange(unused, b"\0raw") is None
for stream, data in fine.items():
    assert exchange(stream) == b"%d" % len(data)
END
    all_arrived() { [[ -s sent && $(<sent) == $(stat -c %s /mnt/logs/sink) ]]; }
    eventually all_arrived
    echo sink.test >"$ALLOWLIST"
    wait $!
    same "$(records '.event == "connect" and .verdict == "deny"' .reason | uniq -c | xargs)" '7 protocol'
}

@test "a new rule for paths ends a response that is under way, unless it still allows that request" {
    for version in $VERSIONS; do
        echo 'good.test:9443 inspect' >"$ALLOWLIST"
        start_box --quiet
        inside "(curl -sN $version $GOOD/events >events; echo \$? >status) >/dev/null 2>&1 &"
        eventually grep -q one events
        sbx-net deny good.test path=/other
        eventually logged '.event == "reload"'
        inside "curl -sf $GOOD/"
        [[ ! -e status ]]
        sbx-net deny good.test path=/events
        eventually test -s status
        same "$(records '.event == "connect" and .verdict == "deny"' '.id, .reason')" '1 deny-rule'
        stop_box
        rm events status
    done
}

@test "a new rule for paths ends a WebSocket" {
    echo 'good.test:8080 inspect' >"$ALLOWLIST"
    box_python <<'END' 3>&- &
stream = dial("connect", "good.test", 8080)
stream.sendall(b"GET /socket HTTP/1.1\r\nHost: good.test:8080\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n")
assert b" 101 " in read_until(stream, b"\r\n\r\n")
stream.sendall(b"echo\n")
assert read_until(stream, b"\n") == b"echo\n"
open("ready", "w")
try:
    assert stream.recv(1) is None
except ConnectionResetError:
    pass
END
    eventually test -e ready
    sbx-net deny good.test path=/socket
    wait $!
}

@test "a project's rules follow its folder, and that of a project above it" {
    mkdir -p ~/code/app ~/code/other
    echo .good.test >"$ALLOWLIST"
    env -C ~/code sbx-net deny --project a.good.test
    env -C ~/code/app sbx-net deny --project b.good.test
    env -C ~/code/app sbx-net allow --project bad.test
    mv ~/code ~/work
    mv ~/work/app ~/work/renamed
    cd ~/work/renamed
    run -0 box --quiet -- curl -s -o /dev/null -w '%{http_code} ' http://{a,b,c}.good.test/ -o /dev/null -o /dev/null -o /dev/null http://bad.test/
    same "$output" '403 403 200 200 '
    sbx-net remove --project '!b.good.test'
    sbx-net explain b.good.test
    run -1 sbx-net explain --workspace ~/work/other bad.test
}

@test "a folder that has moved away keeps its deny rules, and gains no rule from its successor" {
    sbx-net deny --project pypi.org
    cd ~
    mv project old
    mkdir project
    env -C project sbx-net allow --project good.test
    sbx-net explain --workspace project good.test
    run -1 sbx-net explain --workspace old good.test
    run -1 sbx-net explain --workspace old pypi.org
}

@test "a move that cannot be followed is named at the next start, also with --quiet" {
    mkdir ~/copy ~/harmless
    env -C ~/harmless sbx-net allow --project good.test
    sbx-net deny --project pypi.org
    run -0 box --quiet -- true
    same "$output" ''
    cd ~/copy
    rm -r ~/project ~/harmless
    run -0 box --quiet -- true
    said "the project $HOME/project is gone, and its deny rules do not apply here"
    [[ $output != *harmless* ]]
    run -0 box --quiet -- true
    same "$output" ''
}

@test "a list from before the index is named when its folder has moved" {
    sbx-net deny --project pypi.org
    rm -rf ~/.local/state
    mv ~/project ~/renamed
    cd ~/renamed
    run -0 box -- true
    said "the project $HOME/project is gone"
}
