#!/usr/bin/env bats
# Rules for methods and paths, and the TLS that is opened for them.
load common
load secure

@test "only inspected hosts get our certificate, and a run without any loads nothing" {
    issuer="curl -sv https://\$0/ 2>&1 | sed -n 's/.*issuer: CN=\([a-z-]*\).*/\1/p'"
    same "$(box --allow 'good.test inspect' --allow bad.test -- sh -c "$issuer" good.test)" sbx-net
    same "$(box --allow 'good.test inspect' --allow bad.test -- sh -c "$issuer" bad.test)" authority
    start_box --allow good.test
    run -1 grep -E 'libssl|libnghttp2' "/proc/$(proxy_pid)/maps"
    run -2 inside 'ls /run/sbx-net/ca.pem'
}

@test "the authority is new in each run, and has no key inside" {
    show=(box --allow 'good.test inspect' -- openssl x509 -in /run/sbx-net/ca.pem -noout)
    [[ $("${show[@]}" -pubkey) != "$("${show[@]}" -pubkey)" ]]
    run -1 box --allow 'good.test inspect' -- grep -r PRIVATE /run/sbx-net
}

@test "the authority passes a strict check, and ends each bundle" {
    cat "$SSL_CERT_FILE" >~/plain.pem
    printf '\xef\xbb\xbf' | cat - "$SSL_CERT_FILE" >~/marked.pem
    cp ~/plain.pem writable.pem
    system=/etc/ssl/certs/ca-certificates.crt
    SSL_CERT_FILE='' box --allow 'good.test inspect' -- sh -c \
        'cmp $SSL_CERT_FILE $0 && exits 1 touch $SSL_CERT_FILE && exits 1 touch $0' $system
    for roots in ~/plain.pem ~/marked.pem writable.pem; do
        SSL_CERT_FILE=$roots box --allow 'good.test inspect' -- sh -c \
            'cp /run/sbx-net/ca.pem . && cat $SSL_CERT_FILE >chosen && cat $0 >system' $system
        same "$(grep . chosen)" "$(cat ~/plain.pem ca.pem)"
        same "$(grep . system)" "$(cat $system ca.pem | grep .)"
        openssl verify -x509_strict -check_ss_sig -CAfile ca.pem ca.pem
        same "$(openssl x509 -in ca.pem)" "$(cat ca.pem)"
    done
    run -0 openssl x509 -in ca.pem -noout -text -checkend $((3600 * 86400))
    said 'CA:TRUE, pathlen:0'
    said 'Certificate Sign'
}

@test "curl, Python and Node accept it by every way in, also without any variable" {
    start_box --allow 'good.test inspect'
    for way in '' "--noproxy '*'" '-x socks5h://127.0.0.1:9051' --tls-max\ 1.2; do
        same "$(inside "curl -sS $way https://good.test/")" 'hello from good.test'
    done
    same "$(inside 'env -i curl -sS https://good.test/')" 'hello from good.test'
    same "$(inside "node -e 'fetch(\"https://good.test/\").then(r => r.text()).then(console.log)' 2>/dev/null")" 'hello from good.test'
    same "$(inside_python <<<'import urllib.request
context = ssl.create_default_context()
context.verify_flags |= ssl.VERIFY_X509_STRICT
print(urllib.request.urlopen("https://good.test/", context=context).status)')" 200
}

@test "methods and paths decide alike in plain HTTP, HTTP/1.1 and HTTP/2, and each request is logged" {
    for way in '--http1.1 https' '--http2 https' http "--noproxy '*' http"; do
        truncate -s 0 /mnt/logs/web
        start_box --allow good.test --allow 'good.test methods=GET,HEAD path=/packages/*' --deny 'good.test path=*/hush'
        at=$way://good.test
        same "$(statuses "$at/packages/a?q=/hush" "-I $at/packages/a" "-d x $at/packages/a" "$at/" "-I $at/" "$at/packages/HUSH/")" '404 404 403 403 403 403'
        stop_box
        same "$(cut -d' ' -f3,4 /mnt/logs/web | xargs)" 'GET /packages/a?q=/hush HEAD /packages/a'
        same "$(records '.event == "request"' '.method, .path, .verdict, .reason, .status, .rule')" \
            "$(printf '%s\n' {GET,HEAD}' /packages/a allow rule 404 --allow:2' {'POST /packages/a','GET /','HEAD /'}' deny restricted 403 --allow:2' \
                'GET /packages/HUSH/ deny deny-rule 403 --deny:1')"
        same "$(sbx-net log --summary --json | jq '.. | .refused? // empty')" 4
    done
}

@test "a refusal names the rule and the line that allows it, and that line works at once" {
    write "$ALLOWLIST" 'good.test:9443 methods=GET'
    start_box
    for version in $VERSIONS; do
        run -0 inside "curl -si $version -X PUT $GOOD/thing"
        said "rule: good.test:9443 methods=GET  ($ALLOWLIST:1)"
        said "sbx-net allow 'good.test:9443 methods=PUT path=/thing'"
        [[ ${output,,} == *'x-proxy-error: restricted'* ]]
    done
    sbx-net allow good.test:9443 methods=PUT path=/thing
    eventually inside "curl -sf -X PUT $GOOD/thing"
    stop_box
    grep -q 'good.test:9443  no rule allows that request' ~/notices
}

@test "no spelling of a path steps around a rule" {
    start_box --allow 'good.test:9443 path=/open/*' --deny 'good.test path=/open/shut/*'
    for version in $VERSIONS; do
        for path in /open/../x /open/%2e%2E/x /open/..%2fx '/open/..;/x' /open/..%5cx /open/%252e%252e/x /open%2fx //open/x \
            /open//shut/x /open/%73hut/x /open/shut%2Fx '/open/shut;a/x' /open/./shut/x /open/%00 /open/%zz; do
            same "$path $(statuses "$version '$GOOD$path'")" "$path 403"
        done
        same "$(statuses "$version -H 'X-Original-URL: /x' $GOOD/open/x" "$version $GOOD/open/"{a%2Fb,a//b,%6f})" '403 200 200 200'
    done
    same "$(statuses "--http1.1 -X GET -d body $GOOD/open/x")" 403
    same "$(seen .target | sort -u | xargs)" '/open/%6f /open/a%2Fb /open/a//b'
}

@test "a request cannot name another host or port, nor reach an inspected host by address" {
    start_box --allow 'good.test:9443 inspect' --allow bad.test:9443 --allow 203.0.113.10:9443
    for version in $VERSIONS; do
        same "$(statuses "$version -H Host:"{bad.test:9443,good.test:1,GOOD.test:9443}" $GOOD")" '403 403 200'
    done
    run -35 inside "curl -s --noproxy '*' --resolve good.test:9443:203.0.113.10 $GOOD"
    inside "curl -s --noproxy '*' --resolve bad.test:9443:203.0.113.10 https://bad.test:9443"
    same "$(records '.event == "connect" and .verdict == "deny"' .reason | uniq -c | xargs)" '4 host-mismatch 1 sni-mismatch'
}

@test "an address can be inspected too" {
    start_box --allow '203.0.113.10:9443 methods=GET'
    same "$(statuses {,'-d x','-H Host:good.test'}' https://203.0.113.10:9443')" '200 403 403'
}

@test "a self-signed, expired or wrong-name certificate gets no request" {
    export KEY=real-value
    start_box --allow 'good.test:*' --secret KEY@good.test
    for case in 9444:self-signed 9445:expired 9446:mismatch; do
        run -0 inside "curl -si -H \"X-Key: \$KEY\" https://good.test:${case%:*}"
        said '502 Bad Gateway'
        said "${case#*:}"
    done
    same "$(seen .target)" ''
    same "$(records '.verdict == "deny"' .reason | uniq -c | xargs)" '3 bad-certificate'
    same "$(box --allow 'good.test:* inspect' --upstream-ca /mnt/servers/self-signed.pem -- curl -sS https://good.test:9444)" served
    run -125 box --upstream-ca /etc/hosts -- true
    said 'holds no certificate'
}

@test "what is not HTTP is refused where a rule needs requests read, even with raw" {
    same "$(box_python --allow 'good.test:7002 raw' <<<'print(exchange(dial("connect", "good.test", 7002), b"\1\2\3"))')" "b'\x01\x02\x03'"
    same "$(box_python --allow 'good.test:7002 raw' --deny 'good.test methods=POST' <<<'print(exchange(dial("connect", "good.test", 7002), b"\1\2\3"))')" None
    logged '.reason == "not-inspectable"'
}

@test "events arrive as they are sent, and a cut response is not taken for whole" {
    start_box --allow 'good.test:9443 inspect'
    for version in $VERSIONS; do
        inside "curl -sN $version $GOOD/events >events$version 2>&1 &"
        eventually grep -q one "events$version"
        inside "curl -s $GOOD/release"
        eventually grep -q two "events$version"
        fails inside "curl -sN $version $GOOD/cut >cut$version &
            until grep -qs partial cut$version; do sleep 0.02; done
            curl -s $GOOD/cut-now; cat cut$version; wait \$!"
        said partial
    done
}

@test "bodies pass unchanged both ways, and 2 GiB go up in bounded memory" {
    truncate -s 2G huge
    start_box --allow 'good.test:443,9443 inspect'
    sum=$(sha256sum </mnt/www/large)
    for version in $VERSIONS; do
        same "$(inside "curl -sS $version https://good.test/large | sha256sum")" "$sum"
        same "$(inside "curl -sS $version -T - $GOOD/hash </mnt/www/large")  -" "$sum"
        same "$(inside "curl -sS $version -T /mnt/www/large $GOOD/mirror | sha256sum")" "$sum"
        same "$(WAIT_SECONDS=60 inside "curl -sS $version -T huge $GOOD/count")" $((2 << 30))
        run -28 inside "curl -s $version -m 1 -T huge $GOOD/stall"
    done
    sanitized || (($(awk '/VmHWM/ { print $2 }' "/proc/$(proxy_pid)/status") < 48 * 1024))
}

@test "one HTTP/2 connection carries many streams, of which some are refused" {
    cat >many.js <<'END'
const client = require("http2").connect(process.env.GOOD), counts = {};
const get = path => new Promise(done => client.request({ ":path": path }).on("response", head => {
    counts[head[":status"]] = (counts[head[":status"]] ?? 0) + 1;
}).on("close", done).resume());
client.on("remoteSettings", () => Promise.all(Array.from({ length: 1000 }, (_, n) => get(n % 4 ? "/yes" : "/no")))
    .then(() => console.log(JSON.stringify(counts)) || client.close()));
END
    same "$(box --quiet --env GOOD --allow 'good.test:9443 path=/yes' -- node many.js)" '{"200":750,"403":250}'
    same "$(records '.event == "request"' '.id, .path' | sort | uniq -c | xargs)" '250 1 /no 750 1 /yes'
}

@test "HTTP/2 goes on after a cancelled stream, an early or interim response, and a server that says goodbye" {
    cat >steps.js <<'END'
const client = require("http2").connect(process.env.GOOD);
const body = async stream => console.log((await stream.toArray()).join("").trim());
client.on("goaway", () => console.log("goaway"));
(async () => {
    const cancelled = client.request({ ":path": "/events" });
    await new Promise(done => cancelled.on("data", done));
    cancelled.close(8);
    const early = client.request({ ":path": "/early", ":method": "PUT" });
    early.write(Buffer.alloc(1 << 20));
    await new Promise(done => early.on("data", text => done(console.log(`${text}`.trim()))));
    early.close();
    const polite = client.request({ ":path": "/count", ":method": "PUT", expect: "100-continue" });
    await body(polite.on("continue", () => polite.end("abc")));
    await body(client.request({ ":path": "/bye" }));
})();
END
    same "$(box --env GOOD --allow 'good.test:9443 inspect' -- node steps.js | sort -u | xargs)" '3 bye goaway too large'
    same "$(records '.event == "request"' '.id, .status' | xargs)" '1 200 1 413 1 200 1 200'
    same "$(box --allow 'good.test:9443 inspect' -- curl -sS "$GOOD/bye" "$GOOD/bye" "$GOOD" | xargs)" 'bye bye served'
}

@test "WebSocket works, with a secret in its handshake" {
    KEY=real-value run -0 box_python --allow 'good.test:9443 methods=GET' --secret KEY@good.test <<'END'
import os
stream = ssl.create_default_context().wrap_socket(dial("connect", "good.test", 9443), server_hostname="good.test")
stream.sendall(b"GET / HTTP/1.1\r\nHost: good.test\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nX-Key: %s\r\n\r\n" % os.environb[b"KEY"])
print(read_until(stream, b"\r\n\r\n").split()[-1])
stream.sendall(b"\x81\0frame\n")
print(read_until(stream, b"\n"))
END
    same "$output" "b'10'"$'\n'"b'\x81\x00frame\n'"
}

@test "gRPC streams both ways, with its trailers and a secret" {
    echo 'python3 /mnt/tests/network/grpc_server.py &' >/mnt/servers/start
    eventually curl -so /dev/null -m 1 -X POST https://good.test:9447/
    KEY=real-value run -0 box_python --allow 'good.test:9447 path=/test.Service/Echo' --env GRPC_VERBOSITY=NONE --secret KEY@good.test <<'END'
import grpc, os, queue
channel = grpc.secure_channel("good.test:9447", grpc.ssl_channel_credentials())
for method in "Echo", "Other":
    out = queue.Queue()
    out.put(b"a")
    try:
        for reply in channel.stream_stream("/test.Service/" + method)(iter(out.get, None), metadata=[("x-key", os.environ["KEY"])]):
            print(reply.decode())
            out.put(b"b" if reply.endswith(b"a") else None)
    except grpc.RpcError as error:
        print(error.code().name)
    out.put(None)
END
    same "$(xargs <<<"$output")" 'real-value a real-value b OUT_OF_RANGE PERMISSION_DENIED'
}

@test "explain answers for a request" {
    write "$ALLOWLIST" 'good.test methods=get,HEAD path=/repos/acme/*' '!good.test path=*/keys'
    run -0 sbx-net explain 'https://good.test/repos/acme/x?y'
    said 'GET /repos/acme/x on good.test:443 is allowed'
    run -1 sbx-net explain --method POST https://good.test/repos/acme/x
    said "sbx-net allow 'good.test methods=POST path=/repos/acme/x'"
    same "$(sbx-net explain --json https://good.test/repos/acme/keys | jq -r '.reason + " " + .rule')" "deny-rule $ALLOWLIST:2"
    same "$(sbx-net explain --json good.test | jq .inspected)" true
}
