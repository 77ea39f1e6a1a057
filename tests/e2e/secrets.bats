#!/usr/bin/env bats
# Secrets: the command holds a placeholder, and only the right host gets the value.
# shellcheck disable=SC2016
load common
load secure

export KEY=real-value

@test "the value reaches the host in headers and Basic credentials, and in no URL or body" {
    start_box --allow good.test:9443 --secret KEY@good.test
    placeholder=$(inside 'echo $KEY')
    for version in $VERSIONS; do
        same "$(inside "curl -sS $version -H \"X-Key: a \$KEY,\$KEY\" -u x:\$KEY -d \$KEY $GOOD/mirror?\$KEY")" "$placeholder"
    done
    same "$(seen '.version, .target, .["x-key"], (.authorization[6:] | @base64d)')" \
        "$(printf '%s\n' {1.1,2.0}" /mirror?$placeholder a real-value,real-value x:real-value")"
}

@test "it goes to no other host or port, not after a redirect, not over plain HTTP and not with TRACE" {
    start_box --allow 'good.test:* inspect' --allow 'bad.test:9443 inspect' --secret KEY@good.test:9443,good.test:8080
    placeholder=$(inside 'echo $KEY')
    inside "curl -sSL -H \"X-Key: \$KEY\" $GOOD/away && curl -sS -X TRACE -H \"X-Key: \$KEY\" $GOOD/"
    same "$(seen '.target, .["x-key"]' | xargs)" "/away real-value /landed $placeholder / $placeholder"
    run -0 inside 'curl -sS -H "X-Key: $KEY" http://good.test:8080/'
    said "X-Key: $placeholder"
}

@test "a secret does not allow its host, and leaves that host's other protocols alone" {
    run -56 box --secret KEY@good.test -- curl -sS "$GOOD"
    same "$(box_python --secret KEY@good.test --allow good.test:7001 <<<'print(reaches("connect", "good.test"))')" True
}

@test "the value is nowhere inside or in the log, even if it was passed by mistake" {
    search='grep -rlsa "real-valu[e]" /proc/[0-9]*/environ /proc/[0-9]*/cmdline /run /tmp /dev/shm ~; echo searched'
    same "$(COPY="Bearer $KEY" box --secret KEY@good.test --env KEY --env COPY -- sh -c "$search" "$KEY")" searched
    run -1 grep -r real-value "$LOGS"
    run -0 box --env KEY -- sh -c "$search"
    said environ
}

@test "not even the user's other processes can read the proxy's memory" {
    start_box --secret KEY@good.test
    run -1 head -c 1 "/proc/$(proxy_pid)/maps"
    head -c 1 "/proc/$BOX/maps"
}

@test "--secret-command runs outside, wins over the variable, and cannot be changed from inside" {
    write ~/.ssh/token $'from-command\r'
    write fetch 'cat ~/.ssh/token'
    run -0 box --allow good.test:9443 --secret KEY@good.test --secret-command 'KEY=sh fetch' -- \
        sh -c "curl -sS -H \"X-Key: \$KEY\" $GOOD && ! echo >>fetch && echo >>other"
    same "$(seen '.["x-key"]')" from-command
}

@test "a secret that cannot be had, or is written wrongly, stops the run with the cause" {
    refused() {
        run -125 box "${@:2}" -- touch ran
        said "$1"
        [[ $output != *real-value* && ! -e ran ]]
    }
    refused 'it has no value' --secret UNSET@good.test
    refused 'write NAME@HOST' --secret KEY=real-value
    refused 'for named hosts' --secret 'KEY@*'
    refused 'only over https' --secret KEY@http://good.test
    refused 'the command failed' --secret KEY@good.test --secret-command KEY=false
    refused 'several lines' --secret KEY@good.test --secret-command 'KEY=printf real-value\\nb'
    refused 'at most 16384' --secret KEY@good.test --secret-command KEY=yes
    refused 'which hosts' --secret-command 'KEY=echo real-value'
    write .sbx-net.ini '[network]' 'secret-command = KEY=true'
    run -2 sbx-net trust --yes
    said 'acts outside'
}

@test "the agents' profiles hold back a key that is set, and follow the address of the API" {
    same "$(box --profile claude -- sh -c 'echo "$ANTHROPIC_API_KEY"; ls /run/sbx-net 2>/dev/null || true')" ''
    [[ $(OPENAI_API_KEY=$KEY box --profile codex -- printenv OPENAI_API_KEY) == sbx-net-placeholder-* ]]
    export ANTHROPIC_API_KEY=$KEY
    ANTHROPIC_BASE_URL=$GOOD/v1 box --profile claude --allow good.test:9443 -- sh -c 'curl -sS -H "X-Key: $ANTHROPIC_API_KEY" $ANTHROPIC_BASE_URL'
    same "$(seen '.["x-key"]')" real-value
    ANTHROPIC_BASE_URL=http://localhost:4000 run -0 box --profile claude -- printenv ANTHROPIC_API_KEY
    said 'the command gets this key itself'
    same "${lines[-1]}" real-value
    same "$(box --profile claude --env ANTHROPIC_API_KEY=chosen -- printenv ANTHROPIC_API_KEY)" chosen
    run -0 sbx-net explain --profile claude --variable ANTHROPIC_API_KEY
    said placeholder
}

@test "git clones but cannot push under a read-only rule, and pushes with a placeholder without it" {
    git clone -q --bare /mnt/www/repo.git /mnt/servers/git/repo.git
    work="rm -rf repo; git clone -q https://x:\$KEY@good.test:9443/repo.git && cd repo && cat file &&
        git -c user.name=tester -c user.email=tester@good.test commit -q --allow-empty -m Second && git push -q"
    run -1 box --secret KEY@good.test --allow 'good.test:9443 methods=GET' --allow 'good.test:9443 methods=POST path=*/git-upload-pack' -- sh -c "$work"
    said cloned
    said 403
    same "$(git -C /mnt/servers/git/repo.git log -1 --format=%s)" First
    box --secret KEY@good.test --allow good.test:9443 -- sh -c "$work"
    same "$(git -C /mnt/servers/git/repo.git log -1 --format=%s)" Second
    run -1 grep -r real-value repo
}

@test "a placeholder keeps a well-known prefix, and one without it or with an older one is still swapped" {
    stored=sbx-net-placeholder-$(printf KEY | sha256sum | head -c 32)
    run -0 box --allow good.test:9443 --secret KEY@good.test --secret-command 'KEY=echo ghp_real-value' -- \
        sh -c "echo \$KEY; curl -sS -H \"X-Key: \$KEY $stored gho_$stored\" -u x:\$KEY $GOOD"
    same "$output" "ghp_$stored"$'\nserved'
    same "$(seen '.["x-key"], (.authorization[6:] | @base64d)')" 'ghp_real-value ghp_real-value ghp_real-value x:ghp_real-value'
    run -0 box --allow good.test:9443 --secret KEY@good.test -- sh -c "echo \$KEY; curl -sS -H \"X-Key: sk-\$KEY\" $GOOD/?key=\$KEY"
    same "${lines[0]} $(seen '.["x-key"]' | tail -1)" "$stored sk-real-value"
    said 'the placeholder of KEY was in a URL'
}

@test "--secret-refresh hands over a new value, and keeps the old one if the command fails or hangs" {
    write ~/.ssh/fetch 'echo first-value'
    fetches() { write ~/.ssh/next "$1" && mv ~/.ssh/next ~/.ssh/fetch; }
    sends() { inside "curl -sS -H \"X-Key: \$KEY\" $GOOD" && [[ $(seen '.["x-key"]' | tail -1) == "$1" ]]; }
    start_box --allow good.test:9443 --secret KEY@good.test --secret-command "KEY=sh -c '. ~/.ssh/fetch'" --secret-refresh 100ms
    sends first-value
    fetches 'echo second-value'
    eventually sends second-value
    fetches 'echo failed-value; exit 1'
    eventually logged '.event == "secret-refresh" and .name == "KEY" and .outcome == "kept" and .error == "the command failed"'
    fetches 'echo bad-value; echo more'
    eventually logged '.error // "" | test("not one line")'
    fetches 'echo hung-value; sleep 987'
    eventually pgrep -fx 'sleep 987'
    hung=$(pgrep -fx 'sleep 987')
    sends second-value
    eventually logged '.error == "the command did not end in time"'
    eventually exits 1 kill -0 "$hung"
    sends second-value
    stop_box
    eventually exits 1 pgrep -fx 'sleep 987'
    run -1 grep -r -- -value "$LOGS" ~/notices
    run -125 box --secret KEY@good.test --secret-refresh 1m -- true
    said 'no secret has a --secret-command'
}
