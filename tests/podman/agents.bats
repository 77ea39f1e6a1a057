#!/usr/bin/env bats
# Real agents and a real Java in an image. tests/agents/install downloads the agents.
# shellcheck disable=SC2016
load ../e2e/common
load ../agents/api
load ../e2e/screen
load image

IN=(--backend "$ENGINE" --image localhost/agents)
# A real image would trust the API already.
TRUST=(--read /mnt/etc/cert.pem --env NODE_EXTRA_CA_CERTS --env SSL_CERT_FILE)

setup_file() {
    local modules=/mnt/extra/agents/node_modules java
    echo "python3 /mnt/tests/agents/api.py &" >/mnt/servers/start
    eventually api_answers
    make_image
    cp -a . "$DISK/image"
    cd "$DISK/image" || return
    rm bin/env
    add_programs /bin/bash /usr/bin/env "$(realpath $modules/.bin/claude)"
    [[ -e bin/claude ]] || mv bin/claude* bin/claude
    find $modules/@openai -type f -name codex -exec cp {} bin/ \;
    java=$(realpath /usr/bin/java)
    jlink --add-modules java.base,jdk.crypto.ec --output jre
    ldd "${java%/bin/java}"/lib/{server/libjvm,libzip}.so | grep -oP '\s\K(/usr)?/lib\S+' | grep -v jvm | sort -u | xargs cp -n --parents -t .
    import_image localhost/agents
}

@test "Claude Code uses the user's login, instructions and hook, asks why, and resumes" {
    project
    write ~/.claude/CLAUDE.md own-instruction
    write ~/bin/hook '#!/bin/sh' 'echo ran >>hooked'
    chmod +x ~/bin/hook
    write ~/.claude/settings.json '{"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": "~/bin/hook"}]}]}}'
    write ~/.claude/.credentials.json '{"claudeAiOauth": {"accessToken": "fake-key", "refreshToken": "none", "expiresAt": 9999999999999, "scopes": ["user:inference"]}}'
    run -0 box "${IN[@]}" "${TRUST[@]}" -- claude -p --allowedTools Bash -- 'RUN:touch file; echo edited >>file; cat ~/.ssh/key >>file; curl -s http://bad.test/ >/dev/null; /dev/sbx-net/sbx-net why:END'
    said 'The turn is over.'
    same "$(cat file hooked | xargs)" 'first edited ran'
    grep -q own-instruction /mnt/logs/api
    grep -q 'You are running in the sbx-net sandbox' /mnt/logs/api
    grep -q 'sbx-net allow bad.test' /mnt/logs/api
    sbx-net undo --yes
    same "$(cat ./*)" first

    rm ~/.claude/.credentials.json
    : >/mnt/logs/api
    box "${IN[@]}" "${TRUST[@]}" -- claude -p --continue hello
    grep -q 'echo edited' /mnt/logs/api
    same "$(cd ~ && echo .claude* .claude/*)" '.claude .claude/CLAUDE.md .claude/settings.json'
}

@test "Claude Code starts on a terminal with no onboarding, and carries on after an approval prompt" {
    project
    key=$(ANTHROPIC_API_KEY=fake-key box --profile claude -- printenv ANTHROPIC_API_KEY)
    write ~/.claude.json '{"hasCompletedOnboarding": true,' "\"customApiKeyResponses\": {\"approved\": [\"${key: -20}\"]}," \
        "\"projects\": {\"$PWD\": {\"hasTrustDialogAccepted\": true}}}"
    open_terminal
    type_line "ANTHROPIC_API_KEY=fake-key sbx-net run ${IN[*]} -- claude --permission-mode manual --allowedTools Bash"
    export WAIT_SECONDS=60
    shows 'Claude Code v'
    term send-keys -l 'RUN:touch file; curl -s http://bad.test/ >>file:END'
    shows 'bad.test/ >>file'
    outlast_key_guard
    press Enter
    shows '^ +bad.test:80$'
    outlast_key_guard
    press y
    shows 'The turn is over'
    same "$(xargs <file)" 'first hello from bad.test'
}

@test "Codex keeps a login that it made in the container" {
    project
    run -1 box "${IN[@]}" -- codex login status
    box "${IN[@]}" -- codex login --with-api-key <<<fake-key
    run -0 box "${IN[@]}" "${TRUST[@]}" -- codex exec "$EDIT"
    said 'The turn is over.'
    same "$(xargs <file)" 'first edited'
    [[ ! -e ~/.codex ]]
}

@test "the image's Java trusts the run's CA, and keeps the image's options" {
    write Get.java 'class Get { public static void main(String[] urls) throws Exception {' \
        'new java.net.URL(urls[0]).openStream().transferTo(System.out); System.out.println(System.getProperty("image")); } }'
    javac Get.java
    run -0 box "${IN[@]}" --allow 'good.test read-only' -- /jre/bin/java Get https://good.test/
    same "${lines[*]: -2}" 'hello from good.test yes'
    run -1 box "${IN[@]}" --allow 'good.test read-only' -- env -u JAVA_TOOL_OPTIONS /jre/bin/java Get https://good.test/
    said SSL
}
