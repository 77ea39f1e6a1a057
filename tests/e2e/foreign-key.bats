#!/usr/bin/env bats
# Under --strict, a host that has a secret or the agent's login takes no other credential.
# shellcheck disable=SC2016
load common
load secure

export KEY=ghp_real-value
OPTIONS=(--allow 'good.test:*' --allow bad.test:9443 --secret KEY@good.test:9443)
FOREIGN=ghp_0123456789abcdefghijklmnopqrstuvwxyz

# Prints a command that sends a request with each kind of foreign credential.
foreign_requests() {
    local request version
    for version in $VERSIONS; do
        for request in "-H 'Authorization: Bearer $FOREIGN'" "-H \"Authorization: Bearer \$KEY $FOREIGN\"" \
            "-u x:$FOREIGN" "-u $FOREIGN:\$KEY" "-H 'PRIVATE-TOKEN: $FOREIGN'" "-b session=$FOREIGN" \
            "-H \"x-api-key: \$KEY\" -H 'x-api-key: $FOREIGN'" "-G -d access_token=$FOREIGN"; do
            echo "curl -so /dev/null -w '%{http_code} ' $version $request $GOOD/;"
        done
    done
    echo "curl -so /dev/null -w '%{http_code} ' -H 'x-api-key: $FOREIGN' http://good.test:8080/;"
    echo "curl -so /dev/null -w '%{http_code} ' -H 'x-api-key: $FOREIGN' https://good.test:8443/"
}

@test "a foreign credential is refused in any version of HTTP and on any port, but only under --strict" {
    run -0 --separate-stderr box --strict "${OPTIONS[@]}" -- sh -c "$(foreign_requests)"
    same "$(xargs -n1 <<<"$output" | sort | uniq -c | xargs)" '18 403'
    [[ ${stderr-} == *'no credential but your secret'* ]]
    same "$(records '.verdict == "deny"' .reason | sort -u)" foreign-key
    same "$(cat /mnt/logs/{sink,web})" ''
    same "$(box "${OPTIONS[@]}" -- sh -c "$(foreign_requests)" | xargs -n1 | sort | uniq -c | xargs)" '18 200'
}

@test "the user's own secret and no credential pass, and other hosts take any" {
    start_box --strict "${OPTIONS[@]}"
    same "$(statuses "$GOOD/?page=2" "-H \"Authorization: token \$KEY\" $GOOD" "--http1.1 -u alice:\$KEY $GOOD" \
        "-u x:$FOREIGN https://bad.test:9443")" '200 200 200 200'
    same "$(seen .authorization | head -2 | xargs)" "null token $KEY"
    same "$(statuses "-X TRACE -u x:\$KEY $GOOD" "-u x:\$KEY http://good.test:8080")" '403 403'
}

@test "HTTP/2 without TLS, which could hide a key, is refused only there, and status tells of the check" {
    h2c=(curl -so /dev/null --noproxy '*' --http2-prior-knowledge)
    run box --strict "${OPTIONS[@]}" --allow bad.test:8080 -- "${h2c[@]}" http://bad.test:8080/
    logged '.event == "close" and .sent > 0'
    run box --strict "${OPTIONS[@]}" -- "${h2c[@]}" http://good.test:8080/
    same "$(records '.verdict == "deny"' .reason)" not-inspectable
    same "$(records '.sent > 0' .sent)" ''
    run -0 sbx-net status --strict
    said 'take no other credential'
    same "$(sbx-net status --json | jq .refuses_foreign_keys)" false
}

@test "a credential in a trailer ends the request before its end reaches the server" {
    cat >trailer.js <<'EOF'
const [version, name] = process.argv.slice(2), url = process.env.GOOD + "/count";
const print = body => body.on("data", data => console.log(`${data}`)).on("close", () => process.exit());
const fail = () => process.exit();
if (version === "2") {
    const stream = require("http2").connect(url).on("error", fail).request({ ":method": "POST", ":path": "/count" }, { waitForTrailers: true });
    print(stream.on("error", fail).on("wantTrailers", () => stream.sendTrailers({ [name]: "other" })).end("abc"));
} else {
    const request = require("https").request(url, { method: "POST" }, answer => answer.statusCode === 200 ? print(answer) : fail());
    request.on("error", fail).write("abc");
    request.addTrailers({ [name]: "other" });
    request.end();
}
EOF
    send='for version in 1 2; do node trailer.js $version $0; done'
    same "$(box --strict "${OPTIONS[@]}" --env GOOD -- sh -c "$send" x-checksum | xargs)" '3 3'
    same "$(box --strict "${OPTIONS[@]}" --env GOOD -- sh -c "$send" authorization)" ''
    same "$(records '.event == "connect" and .verdict == "deny"' .reason | xargs)" 'foreign-key foreign-key'
}

# The mock answers every refresh with the tokens `fake-key` and `next`.
start_api() {
    local probe=(curl -sfo /dev/null https://platform.claude.com/v1/oauth/token)
    "${probe[@]}" || echo 'python3 /mnt/tests/agents/api.py &' >/mnt/servers/start
    eventually "${probe[@]}"
    write ~/.claude/.credentials.json '{"claudeAiOauth": {"accessToken": "old", "refreshToken": "first"}}'
    cat >api.sh <<'EOF'
use() { for token; do curl -so /dev/null -w '%{http_code} ' -H "Authorization: Bearer $token" https://api.anthropic.com/v1/models; done; }
refresh() { curl -so /dev/null -w '%{http_code} ' --compressed "$@" https://platform.claude.com/v1/oauth/token; }
EOF
}

claude_box() {
    box --quiet --profile claude --snapshot off "${@:2}" -- sh -ec ". ./api.sh; $1" | xargs
}

@test "a login lasts through a refresh and into the next run, and a stranger's refresh is refused" {
    start_api
    same "$(claude_box 'use old other; refresh -d grant_type=refresh_token -d refresh_token=other
        refresh -d grant_type=refresh_token -d refresh_token=first -d refresh_token=other; use fake-key' --strict)" '200 403 403 403 403'
    same "$(records '.verdict == "deny"' .reason | sort -u)" foreign-key
    same "$(claude_box 'refresh -d grant_type=refresh_token -d refresh_token=other')" 200
    for version in $VERSIONS; do
        rm ~/.local/state/sbx-net/logins-1/claude
        same "$(ANTHROPIC_API_KEY=$KEY claude_box 'use fake-key
            refresh '"$version"' --json "{\"grant_type\": \"refresh_token\", \"refresh_token\": \"first\"}"
            use fake-key $ANTHROPIC_API_KEY other' --strict)" '403 200 200 200 403'
    done
    same "$(claude_box 'use fake-key other' --strict)" '200 403'
    run -1 grep -rE 'fake-key|first' ~/.local/state/sbx-net/logins-1
}

@test "a login that a strict run wrote does not count, and one from another run does" {
    start_api
    log_in='echo "{\"claudeAiOauth\": {\"accessToken\": \"inside\"}}" >~/.claude/.credentials.json'
    claude_box "$log_in" --strict
    same "$(claude_box 'use inside old' --strict)" '403 200'
    rm ~/.claude/.credentials.json
    same "$(claude_box 'use inside old' --strict)" '403 200'
    same "$(claude_box "${log_in/inside/fresh}; use other")" 200
    same "$(claude_box 'grep -o fresh ~/.claude/.credentials.json; use fresh other' --strict)" 'fresh 200 403'
    write planted '{"claudeAiOauth": {"accessToken": "linked"}}'
    claude_box "ln -sf $PWD/planted ~/.claude/.credentials.json"
    same "$(claude_box 'use linked fresh' --strict)" '403 200'
}

@test "a placeholder that the first release left in an agent's state is still the user's key" {
    start_api
    stored=sbx-net-placeholder-$(printf ANTHROPIC_API_KEY | sha256sum | head -c 32)
    export ANTHROPIC_API_KEY=sk-ant-api03-fake-key
    ask='echo $ANTHROPIC_API_KEY | tail -c 21; curl -so /dev/null -w "%{http_code}" -d "{\"model\": \"m\", \"messages\": []}" \
        -H "x-api-key: $(cat ~/.claude/stored)" https://api.anthropic.com/v1/messages'
    # Claude Code remembers a key that the user has accepted by its last 20 characters.
    same "$(claude_box "echo $stored >~/.claude/stored; $ask")" "${stored: -20} 200"
    same "$(claude_box "echo $stored >~/.claude/stored; $ask" --strict)" "${stored: -20} 200"
}
