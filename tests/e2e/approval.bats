#!/usr/bin/env bats
# Answers from outside the run: `approve`, --approval-command, and --learn.
load common
load screen

in_background() { inside "($1) >out 2>&1 &"; }

@test "without a terminal the default is to deny" {
    run -56 box -- curl -s https://bad.test/
    same "$(records '.approval or .reason' '.approval // .reason' | xargs)" 'deny not-listed'
    open_terminal
    type_line 'sbx-net run --approval deny -- curl -s http://bad.test/'
    shows 'it is not on the allowlist'
}

@test "every way in is asked about, and no look-up leaves before the answer" {
    start_box --approval ask
    count=0
    for way in '-p' '' '-x socks5h://127.0.0.1:9051' '-x socks5://127.0.0.1:9051' '--noproxy .test'; do
        name=n$((++count)).good.test
        in_background "dig $name TXT >/dev/null; curl -sS $way http://$name/"
        eventually asked "^$name:80 +waiting +curl"
        run -1 grep "$name" /mnt/logs/dns
        sbx-net approve --allow "$name"
        eventually grep -q "hello from $name" out
    done
    in_background 'curl -sS --noproxy "*" http://[2001:db8:1::10]/'
    eventually asked '^\[2001:db8:1::10\]:80 +waiting +curl'
    sbx-net approve --deny '[2001:db8:1::10]:80'
    eventually grep -q declined out
    same "$(grep -c 'is waiting for an answer' ~/notices)" 6
}

@test "twenty connections make one question, and other traffic keeps flowing" {
    start_box --approval ask --allow good.test
    in_background 'for i in {1..20}; do curl -sS http://bad.test/ & done; wait'
    all_connected() { [[ $(inside 'ss -Htn dport = :9050' | grep -c ESTAB) == 20 ]]; }
    eventually all_connected
    inside 'curl -sSf https://good.test/'
    same "$(sbx-net approve --list --json | jq -c 'map([.host, .port, .waiting])')" '[["bad.test",80,true]]'
    sbx-net approve --allow BAD.test.
    all_through() { [[ $(grep -c 'hello from bad.test' out) == 20 ]]; }
    eventually all_through
    same "$(records '.event == "approval"' '.answer, .by, .outcome')" 'run approve allowed'
}

@test "an answer never lifts a deny rule or the address guard" {
    run -0 box --approval-command true --deny bad.test -- curl -s \
        http://good.test/ http://bad.test/ http://private.test/ http://10.9.0.10/
    same "$(records '.event == "connect"' .reason | xargs)" 'approved deny-rule guarded-address guarded-address'
    same "$(cut -d' ' -f2 /mnt/logs/web)" good.test
}

@test "a host that timed out stays listed, and can be allowed afterwards" {
    start_box --approval ask --approval-timeout 200ms
    run -0 inside 'curl -sSi http://bad.test/'
    said 'X-Proxy-Error: approval-timeout'
    asked '^bad.test:80 +refused'
    run -1 sbx-net approve --allow good.test
    run -1 sbx-net approve --allow bad.test:22
    sbx-net approve --allow bad.test
    inside 'curl -sSf http://bad.test/'
    same "$(sbx-net approve --list)" ''
}

@test "a new rule answers an open question" {
    start_box --approval ask
    in_background 'curl -sS http://good.test/ http://bad.test/'
    eventually asked good.test
    sbx-net allow good.test
    eventually asked bad.test
    sbx-net deny bad.test
    eventually grep -q 'a deny rule covers it' out
    grep 'hello from good.test' out
    same "$(sbx-net approve --list)" ''
}

@test "a command that ends while it waits is logged as refused" {
    run -28 box --approval ask -- curl -s --max-time 0.3 http://bad.test/
    said 'sbx-net allow bad.test'
    same "$(records '.event == "connect"' .reason)" approval-timeout
}

@test "the command can neither see nor reach a control socket" {
    start_box --approval ask
    in_background 'curl -sS http://bad.test/'
    eventually asked bad.test
    cat >knock.py <<END
import socket
control = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
control.connect("\\0$(grep -o 'sbx-net/.*' /proc/net/unix | head -n 1)")
control.send(b'{"destination": "bad.test:80", "answer": "run"}')
control.recv(65536)
END
    run -1 inside 'sbx-net approve --allow bad.test'
    run -1 inside 'python3 knock.py'
    run -1 box --max-landlock-abi 2 -- python3 knock.py
    run -2 inside 'sbx-net allow bad.test'
    said 'only outside the sandbox'
    asked 'bad.test:80 +waiting'
    python3 knock.py
    eventually grep -q hello out
}

@test "approve answers from a second terminal" {
    start_box --approval ask
    run -2 sbx-net approve
    open_terminal
    type_line 'sbx-net approve'
    shows 'Waiting for approval prompts'
    in_background 'curl -sS http://bad.test/'
    shows '^ +bad.test:80'
    shows "In $PWD"
    outlast_key_guard
    press p
    shows 'Press Enter'
    press Enter
    eventually grep -q hello out
    sbx-net explain bad.test
    press q
    at_prompt
}

@test "an answer from outside takes the question off the run's own screen" {
    open_terminal
    type_line 'sbx-net run -- curl -s http://bad.test/'
    shows 'allow a connection'
    sbx-net approve --allow bad.test
    shows '^hello from bad.test'
    not_on_screen 'allow a connection'
}

@test "--approval-command gets the host as data, and exit 0 allows for the run" {
    printf '#!/bin/sh\necho "$*|$SBX_NET_PROGRAM" >>~/asked\ntest "$2" = good.test\n' >ask
    chmod +x ask
    run -0 box --approval-command "./ask 'a b'" -- curl -s \
        http://good.test/ https://good.test/ http://bad.test/ http://bad.test/
    same "$(cat ~/asked)" $'a b good.test 80|curl\na b bad.test 80|curl'
    same "$(records '.event == "connect"' .reason | xargs)" 'approved approved declined declined'
    run -125 box --approval-command ./missing -- true
    run -125 box --approval-command 'true; false' -- true
}

@test "the command cannot change the approval command, or what that finds on its path" {
    printf '#!/bin/sh\ngrep -q . /dev/null\n' >ask
    chmod +x ask
    mkdir bin
    PATH=$PWD/bin:$PATH run -0 box --approval-command ./ask -- sh -c \
        'ln -s /bin/true bin/grep; ! echo true >>ask && exits 1 mv ask old && curl -s http://bad.test/'
    said declined
    box -- sh -c 'echo true >>ask'
    box --approval-command ./ask -- curl -sf http://bad.test/
}

@test "an approval command that hangs is killed at the timeout" {
    printf '#!/bin/sh\nsleep 59\n' >~/ask
    chmod +x ~/ask
    run -0 box --approval-command ~/ask --approval-timeout 300ms -- curl -si http://bad.test/
    said approval-timeout
    run -1 pgrep -r S -f 'sleep 59'
}

@test "--learn allows public hosts, says so, and lists the rules needed" {
    run -0 box --quiet --learn --allow six.test --deny bad.test -- sh -c '
        curl -s http://good.test/ http://six.test/ http://bad.test/ http://private.test/
        curl -s --noproxy "*" https://good.test/ https://a.good.test:8443/' 
    said WARNING
    same "$(grep -c ^hello <<<"$output")" 4
    same "${output##*rules:}" $'\n  good.test\n  a.good.test:8443'
    same "$(sbx-net log --suggest | xargs)" 'good.test private.test private a.good.test:8443'
}

@test "unapproved names can take only half of the fake IPs" {
    run -0 box --approval ask --dns-range 198.18.0.0/29 --allow good.test -- \
        dig +noall +comments n{1,2,3,4}.bad.test good.test
    same "$(grep -oE 'NOERROR|SERVFAIL' <<<"$output" | xargs)" 'NOERROR NOERROR NOERROR SERVFAIL NOERROR'
}

@test "status shows live runs, and forgets a killed one" {
    same "$(sbx-net status --json | jq -c .runs)" '[]'
    start_box
    same "$(sbx-net status --json | jq -r '.runs[] | "\(.pid) \(.command[0]) \(.workspace)"')" "$BOX bash $PWD"
    run -0 sbx-net status
    said "$(records '.event == "start"' .run)"
    kill -KILL "$BOX"
    wait "$BOX" || true
    same "$(sbx-net status | tail -n 1)" 'No live runs.'
}
