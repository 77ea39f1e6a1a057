#!/usr/bin/env bats
# Hosts that come to need inspection while a run lasts, and read-only as an answer.
load common
load screen
load secure

served() { cut -d' ' -f2,3 /mnt/logs/web | xargs; }
reloaded() { eventually logged '.event == "reload" and .outcome == "applied"'; }

@test "in a run that inspects, a running program can reach a host that an edit adds" {
    start_box --allow 'good.test inspect'
    write client.js 'const get = host => fetch(`https://${host}/`).then(reply => reply.text());' \
        'get("good.test").then(console.log).then(async () => {' \
        '    require("fs").readFileSync("go");' \
        '    console.log(await get("bad.test"));' \
        '});'
    mkfifo go
    inside 'node client.js >out 2>&1 &'
    eventually grep -q 'hello from good.test' out
    sbx-net allow 'bad.test methods=GET'
    reloaded
    echo >go
    eventually grep -q 'hello from bad.test' out
    same "$(statuses '-d x https://bad.test/')" 403
    same "$(served)" 'good.test GET bad.test GET'
}

@test "approve --read-only lets the waiting connection read, and a write needs a rule" {
    write "$ALLOWLIST" '# nothing'
    start_box --strict --approval ask
    inside 'curl -sS https://good.test/ >out 2>&1 &'
    eventually asked good.test
    same "$(sbx-net approve --json | jq -c 'map(.offers_read_only)')" '[true]'
    run -0 sbx-net approve --read-only good.test
    said 'Allowed good.test:443 read-only'
    eventually grep -q 'hello from good.test' out
    run -0 inside 'curl -s -d x https://good.test/up'
    said "sbx-net allow 'good.test methods=POST path=/up'"
    same "$(records '.event == "approval"' '.answer, .outcome')" 'read-only-run allowed'

    sbx-net allow six.test
    reloaded
    same "$(statuses https://good.test/ '-d x http://good.test/')" '200 403'
    same "$(served)" 'good.test GET good.test GET'
    inside 'curl -sS -d x https://bad.test/ >out 2>&1 &'
    eventually asked bad.test
    sbx-net approve --allow bad.test
    eventually grep -q 'bad.test POST' /mnt/logs/web
    sbx-net allow good.test
    eventually inside 'curl -sf -d x https://good.test/'
}

@test "without strict, read-only is no answer" {
    start_box --approval ask
    inside 'curl -sS https://good.test/ >out 2>&1 &'
    eventually asked good.test
    same "$(sbx-net approve --json | jq -c 'map(has("offers_read_only"))')" '[false]'
    run -1 sbx-net approve --read-only good.test
    said 'only a run under --strict'
    sbx-net approve --allow good.test
    eventually grep -q 'hello from good.test' out
}

@test "under strict, the approval command's yes means read-only" {
    requests='curl -s https://good.test/; curl -s -d x https://good.test/'
    box --strict --approval-command "sh -c 'printenv SBX_NET_READ_ONLY'" -- sh -c "$requests"
    same "$(served)" 'good.test GET'
    box --approval-command true -- sh -c "$requests"
    same "$(served)" 'good.test GET good.test GET good.test POST'
}

@test "the question offers read-only first, on the run's terminal and in approve" {
    open_terminal
    type_line 'sbx-net run --strict -- curl -sS https://good.test/ https://six.test/; echo "over $?"'
    shows '^  r +read-only, for this run'
    outlast_key_guard
    press h Enter
    shows '^ +six.test:443'
    outlast_key_guard
    press r
    shows '^over 0'
    same "$(grep -v '^#' ~/.config/sbx-net/projects/*/allowlist)" 'good.test read-only'
    same "$(records '.event == "request"' .rule | sed 's|.*/||' | xargs)" 'allowlist:2 @answer:1'

    start_box --strict --approval ask
    inside 'curl -sS https://bad.test/ >out 2>&1 &'
    type_line 'clear; sbx-net approve'
    shows '^ +bad.test:443'
    outlast_key_guard
    press e Enter
    eventually grep -q 'hello from bad.test' out
    same "$(grep -v '^#' "$ALLOWLIST" | xargs)" '@default bad.test read-only'
}

@test "under strict, the advice for an unlisted host is read-only first" {
    run -0 --separate-stderr box --strict -- curl -s http://bad.test/
    same "$(grep 'sbx-net allow' <<<"$output")" "  sbx-net allow 'bad.test read-only'
  sbx-net allow bad.test"
    same "$(grep 'sbx-net allow' <<<"${stderr-}")" "  sbx-net allow 'bad.test read-only'"

    open_terminal
    type_line "sbx-net run --strict --approval deny --offer-retry -- sh -c 'curl -sf https://bad.test/ && curl -s -d x https://bad.test/'"
    shows 'Answer, or just Enter'
    type_line allow
    shows 'refused POST / on bad.test'
    same "$(served)" 'bad.test GET'
}
