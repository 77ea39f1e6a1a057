#!/usr/bin/env bats
# `sbx-net` inside a run: what it tells, what it keeps back, and what its channel withstands.
# shellcheck disable=SC2016,SC2088
load common
load secure

# Prints the lines that `why` gives the user to run.
remedies() { inside 'sbx-net why --json' | jq -r '.[].command // empty'; }

@test "explain and list follow the run's options, edits and answers" {
    write "$ALLOWLIST" good.test '!evil.good.test'
    sbx-net allow --project six.test
    start_box --allow 'bad.test:9443 read-only' --approval ask --http-port 9060
    same "$(inside 'env -i /dev/sbx-net/sbx-net list')" "$(sbx-net list --allow 'bad.test:9443 read-only')"
    same "$(inside '/mnt/bin/sbx-net list --project --json')" "$(sbx-net list --project --json)"
    for question in good.test evil.good.test 198.51.100.2 10.9.0.10 '--method POST https://bad.test:9443/a'; do
        # shellcheck disable=SC2086
        same "$(inside "sbx-net explain --json $question")" "$(sbx-net explain --json --allow 'bad.test:9443 read-only' $question)"
    done
    run -1 inside 'sbx-net explain sink.test'
    said 'prompts the user for approval'
    sbx-net allow sink.test
    eventually inside 'sbx-net explain sink.test'
    for answer in allow:a deny:b; do
        inside "curl -s http://${answer#*:}.bad.test/ >/dev/null 2>&1 &"
        eventually asked "^${answer#*:}.bad.test:80"
        sbx-net approve "--${answer%:*}" "${answer#*:}.bad.test"
    done
    inside 'sbx-net explain a.bad.test'
    run -1 inside 'sbx-net explain b.bad.test'
    said '(declined)'
    inside 'sbx-net list' | grep -E '^a.bad.test +# an answer for this run'
    run -2 inside 'sbx-net explain --allow x.test x.test'
    said 'leave out --allow'
    box --learn -- sbx-net explain x.test
}

@test "a hidden path gets the same answer whether or not it exists" {
    mkdir ~/notes ~/kept
    options=(--hide '*.pem' --hide ~/notes/'*.txt' --hide ~/diary --hide .env --readonly ~/project/fixed --quiet)
    paths='~/.ssh ~/.ssh/id ~/.aws/credentials ~/.claude.json.bak ~/kept/key ~/diary/a ~/notes/a.txt sub/a.pem .env'
    write ask 'for path in ~/.ssh/id ~/kept/key ~/notes/a.txt; do cat "$path"; touch "$path"; done' \
        'sbx-net why --json | jq -c ".[] | del(.time)"' \
        'for path; do sbx-net explain --path "$path"; echo $?; done' 'sbx-net status --json | jq .settings'
    ask() { box "${options[@]}" --trace files -- sh -c "sh ask $paths" 2>/dev/null; }
    mkdir fixed
    before=$(ask)
    for file in ~/.ssh/id ~/.aws/credentials ~/.claude.json.bak ~/kept/key ~/diary/a ~/notes/a.txt sub/a.pem .env; do write "$file" x; done
    ln -s ~/kept/key ~/.ssh/linked
    same "$(ask)" "$before"
    same "$(grep -c ' is hidden: ' <<<"$before")" 7
    start_box "${options[@]}"
    run -1 inside 'cat ~/kept/key'
    for path in . fixed/a ~/notes /tmp/a .mcp.json ~/.cache/a ~/.ssh/id; do
        same "$(inside "sbx-net explain --json --path $path" | jq -c '[.verdict, .suggestion]')" \
            "$(sbx-net explain "${options[@]}" --json --path "$path" | jq -c '[.verdict, .suggestion]')"
    done
    run -0 inside 'touch new.pem; sbx-net explain --path new.pem'
    said 'is writable'
    box "${options[@]}" --read sub/a.pem -- sbx-net explain --path sub/a.pem
}

@test "status, log and explain tell of this run alone, and of no secret" {
    box --log ~/shared.jsonl -- curl -s http://earlier.test/ >/dev/null 2>&1
    export TOKEN=hush-token WITHHELD=hush-withheld PIP_INDEX_URL=https://me:hush-pip@good.test/ NPM_CONFIG__AUTH=hush-npm
    write .env x
    start_box --log ~/shared.jsonl --secret TOKEN@good.test --env SET=hush-set --hide .env \
        --upstream-proxy http://me:hush-proxy@127.0.0.1:1 --approval-command 'false hush-command'
    write new y && mv new .env
    eventually grep -q '"remount"' ~/shared.jsonl
    inside 'sbx-net log --follow >followed & curl -s http://bad.test/' >/dev/null
    eventually grep -q bad.test followed
    same "$(grep -c ' start ' followed)" 1
    inside 'sbx-net status; sbx-net status --json; sbx-net list; sbx-net log --all --json; sbx-net why
        for name in TOKEN WITHHELD PIP_INDEX_URL NPM_CONFIG__AUTH SET; do sbx-net explain --variable $name; done; true' >~/told
    exits 1 grep -E 'hush|earlier.test|remount' ~/told
    for line in '^TOKEN is set: it holds a placeholder' '^WITHHELD is dropped' '^NPM_CONFIG__AUTH is dropped' '^SET is set' '"host":"bad.test"'; do
        grep -E "$line" ~/told
    done
    name=$(inside 'echo $SBX_NET_RUN')
    same "$(inside 'sbx-net status --json' | jq -r '.runs[].run')" "$name"
    same "$(inside 'sbx-net log --suggest "$SBX_NET_RUN"')" ''
    run -2 inside "sbx-net log $(jq -r .run ~/shared.jsonl | head -n 1)"
    said "only its own run can be read, which is $name"
    run -0 box -- sh -c 'sbx-net status --json; sbx-net log --json' https://me:hush-url@good.test/ --password=hush-word
    said good.test/
    [[ $output != *hush* ]]
}

@test "why gives each refusal its cause, and a line that lifts it" {
    git init -q -b main
    git -c user.name=Tester -c user.email=tester@good.test commit -q --allow-empty -m First
    git init -q --bare "/mnt/servers/git/${HOME##*/}.git"
    write "$ALLOWLIST" 'good.test:9443 read-only' '!sink.test' private.test
    start_box
    run -0 inside 'sbx-net why'
    said 'Nothing was refused'
    actions=('curl -sf http://bad.test/' 'getent hosts six.test' 'curl -sf http://private.test/' "curl -sf -d x $GOOD/a"
        "git push -q https://me:real-value@${GOOD#*//}/${HOME##*/}.git main")
    for action in "${actions[@]}" "${actions[0]}" 'curl -sf http://sink.test/'; do fails inside "$action"; done
    run -0 inside 'sbx-net why'
    said 'connecting to bad.test:80 was refused 2 times: it is not on the allowlist'
    said 'outside the sandbox: sbx-net allow bad.test'
    said "the rule is at $ALLOWLIST:2"
    same "$(remedies)" "$(sbx-net why --json | jq -r '.[].command // empty')"
    same "$(remedies | wc -l)" 5
    run -2 inside "$(remedies | grep private)"
    said "only outside the sandbox. The user must run it there:"$'\n'"  sbx-net allow 'private.test private'"
    remedies | sh
    eventually inside 'sbx-net explain bad.test'
    for action in "${actions[@]}"; do eventually inside "$action"; done
    inside 'sbx-net why' | grep 'it is allowed now'
    run -0 box --strict --quiet -- sh -c 'for n in $(seq 12); do curl -s http://n$n.test/; done >/dev/null; sbx-net why'
    said "sbx-net allow 'n12.test read-only'"
    said 'These are the latest'
    [[ $output != *n2.test* ]]
}

@test "why names the option for a refused file, quoted for a shell" {
    write ~/.ssh/id key
    mkdir ~/"it's \$(here)"
    write step0 'cat ~/.ssh/id'
    write step1 'cd ~/it* && touch new'
    write step2 'mkdir -p ~/.tool/a'
    run -0 box --quiet --trace files -- sh -c 'for n in 0 1 2; do sh step$n; done; sbx-net why --json >why; sbx-net why'
    said "reading $HOME/.ssh/id was refused: $HOME/.ssh is hidden by default"
    said "in a new run: sbx-net run --read $HOME/.ssh -- COMMAND"
    said "$HOME/.tool must first be created"
    run -0 sbx-net why
    said "writing $HOME/it's \$(here)/new was refused: it is read-only"
    mkdir ~/.tool
    for n in 0 1 2; do
        line=$(jq -er ".[$n].command" why)
        eval "${line/COMMAND/sh step$n}"
    done
}

@test "the other subcommands say where they work, and the command cannot add to our folder" {
    start_box
    run -125 inside 'sbx-net run -- true'
    said 'this is a sandbox already'
    run -2 inside 'sbx-net undo --yes'
    said 'only outside the sandbox'
    inside 'sbx-net undo --help; echo a.test >own.list; sbx-net check own.list' | grep '1 rule, no errors'
    run -2 inside 'sbx-net check'
    run -1 inside 'touch /dev/sbx-net/sh || mv /dev/sbx-net /dev/other'
}

@test "silent, endless and malformed clients stall nothing, and leave no record" {
    start_box --allow good.test
    inside_python <<'END'
import socket, subprocess
def ask(service):
    while True:
        client = socket.create_connection(("127.0.0.1", 9050))
        client.sendall(b"CONNECT sbx-net.invalid:%d HTTP/1.1\r\n\r\n" % service)
        if client.recv(100):
            return client
def reply(service, argument):
    client = ask(service)
    try:
        client.sendall(argument)
        return client.makefile("rb").read()
    except ConnectionError:
        return b""
assert reply(4, b"/etc\0").endswith(b"}\0")
for service, argument in (4, b"/etc/../root\0"), (4, b"etc\0"), (3, b"-1\0"), (2, b"a\0"), (5, b"A" * 100000):
    assert reply(service, argument) == b"", argument
silent = [ask(2) for _ in range(4)]
flood = [socket.create_connection(("127.0.0.1", 9050)) for _ in range(300)]
for client in flood:
    client.sendall(b"CONNECT sbx-net.invalid:2 HTTP/1.1\r\n\r\n")
assert flood[0].recv(100) == b""
subprocess.run(["curl", "-sf", "http://good.test/"], check=True)
subprocess.run(["sbx-net", "explain", "good.test"], check=True)
END
    eventually exits 1 pgrep -x 'sbx-net answer'
    same "$(records .host .host | sort -u)" good.test
}

@test "the gateway has no such channel" {
    serve sbx-net proxy --listen 127.0.0.1:7431
    eventually curl -so /dev/null -x 127.0.0.1:7431 http://bad.test/
    same "$(curl -sp -o /dev/null -w '%{http_connect}' -x 127.0.0.1:7431 http://sbx-net.invalid:2/)" 403
}

@test "a run with missing layers answers only if its proxy is private" {
    for layer in landlock seccomp mounts; do
        without "$layer" sbx-net run --enforcement warn --allow a.test -- sbx-net explain a.test
    done
    run -2 without userns sbx-net run --enforcement warn --allow a.test -- sbx-net explain a.test
    said 'only a run with a network namespace'
}
