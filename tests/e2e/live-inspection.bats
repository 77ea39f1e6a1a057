#!/usr/bin/env bats
# Hosts that come to need inspection while a run lasts, and read-only as an answer.
load common
load screen
load secure

served() { cut -d' ' -f2,3 /mnt/logs/web | xargs; }
reloaded() { eventually logged '.event == "reload" and .outcome == "applied"'; }

# Prints how TLS ends for a whole response with no length, one that is closed, and one that is reset.
endings() {
    inside_python <<'END' | xargs
def get(path):
    context = ssl.create_default_context()
    context.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
    tls = context.wrap_socket(dial("connect", "good.test", 9443), server_hostname="good.test", suppress_ragged_eofs=False)
    tls.sendall(f"GET {path} HTTP/1.0\r\nHost: good.test:9443\r\n\r\n".encode())
    tls.recv(1)
    return tls

for path, then in ("/", "/"), ("/cut", "/cut-now"), ("/cut", "/reset-now"):
    tls = get(path)
    get(then)
    try:
        while tls.recv(4096):
            pass
        print("complete")
    except OSError:
        print("cut")
END
}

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

@test "a run that began without inspection cuts the tunnel, and inspects for programs that start later" {
    write "$ALLOWLIST" good.test:9443 good.test
    start_box
    before=$(inside 'cat $SSL_CERT_FILE /etc/ssl/certs/ca-certificates.crt | cksum')
    same "$before" "$(cat "$SSL_CERT_FILE" /etc/ssl/certs/ca-certificates.crt | cksum)"
    inside "curl -sN $GOOD/events >events 2>&1 &"
    eventually grep -q one events
    run -1 pgrep -x 'sbx-net tls'
    cp "$SSL_CERT_FILE" old-roots
    sbx-net deny good.test methods=POST
    eventually logged '.reason == "not-inspectable"'
    eventually grep -q 'inspection has started. A program' ~/notices
    cmp "$SSL_CERT_FILE" old-roots

    for way in '' "--noproxy '*'" '-x socks5h://127.0.0.1:9051' '--tls-max 1.2'; do
        same "$(statuses "$way https://good.test/" "$way -d x https://good.test/")" '200 403'
    done
    same "$(inside 'env -i curl -sS https://good.test/')" 'hello from good.test'
    fetch="node -e 'fetch(\"https://good.test/\").then(r => r.text()).then(console.log)'"
    same "$(inside "unset NODE_EXTRA_CA_CERTS; . /run/sbx-net/ca.env; $fetch 2>/dev/null")" 'hello from good.test'
    same "$(cut -d' ' -f3 /mnt/logs/web | uniq -c | xargs)" '6 GET'
    run -1 grep -E 'libssl|libnghttp2' "/proc/$(proxy_pid)/maps"

    run -60 inside 'curl -sS --cacert old-roots https://good.test/'
    eventually logged '.event == "close" and (.error // "" | test("may not trust"))'
    stop_box
    eventually nothing_left
}

@test "late inspection passes large bodies whole, cuts what was cut, and verifies the server" {
    write "$ALLOWLIST" good.test:9443
    start_box
    in_tunnel=$(endings)
    same "$in_tunnel" 'complete cut cut'
    sbx-net allow 'good.test:9443 inspect' 'good.test:9444 inspect'
    eventually grep -q 'inspection has started' ~/notices
    head -c 8M /dev/urandom >big
    for header in 'X-None: 1' 'Connection: close'; do
        inside "curl -sS -H '$header' --data-binary @big $GOOD/mirror | cmp - big"
    done
    same "$(endings)" "$in_tunnel"
    run -0 inside 'curl -si https://good.test:9444/'
    said 'X-Proxy-Error: bad-certificate'
}

@test "late inspection copies no file that the command can replace" {
    cp "$SSL_CERT_FILE" mine.pem
    echo marker >>mine.pem
    REQUESTS_CA_BUNDLE=$PWD/mine.pem start_box
    sbx-net allow 'good.test inspect'
    eventually grep -q 'inspection has started. A program' ~/notices
    inside 'test -s /run/sbx-net/ca.pem && echo more >>mine.pem'
    run -1 inside 'grep -r marker /run/sbx-net'
}

@test "if late inspection cannot start, the run says so and refuses TLS" {
    SSL_CERT_FILE=/missing start_box --allow good.test
    inside 'curl -sf https://good.test/'
    sbx-net allow 'good.test read-only'
    eventually grep -q 'refused until the next run: OpenSSL or the root certificates' ~/notices
    eventually inside 'exits 35 curl -s https://good.test/'
    eventually logged '.reason == "not-inspectable"'
}

@test "the gateway says that it cannot inspect a host that an edit adds" {
    write "$ALLOWLIST" good.test
    serve sbx-net proxy --listen 127.0.0.1:3129 2>notices
    eventually curl -sf -x 127.0.0.1:3129 https://good.test/
    sbx-net allow 'good.test read-only'
    eventually grep -q 'allowlist:2: TLS to inspected hosts is refused' notices
    eventually exits 35 curl -s -x 127.0.0.1:3129 https://good.test/
    logged '.reason == "not-inspectable"'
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
    box --strict --approval-command "sh -c 'sbx-net approve --allow \$SBX_NET_HOST:\$SBX_NET_PORT'" -- sh -c "$requests"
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
