#!/usr/bin/env bats
# config.ini, profiles, .sbx-net.ini, import, and the commands that explain them.
load common
load screen

setting() { sbx-net status --json "${@:2}" | jq -r --arg key "$1" '.settings[] | select(.key == $key) | "\(.value) \(.source)"'; }

@test "config.ini sets any option, as people save it" {
    mkdir ~/'my notes'
    echo secret >.env
    printf '\xef\xbb\xbf; mine\r\n[Network]\r\n  allow = .good.test # why\r\n  deny = a.good.test\r\n\r\n' >"$CONFIG"
    printf '# %0190d allow = bad.test\r\n[filesystem]\nWRITE="~/my notes"\nhide = .env ; keys\nread = ~/missing\n' 0 >>"$CONFIG"
    printf '[environment]\nenv = LONG=%0400d\n[run]\nquiet: yes' 7 >>"$CONFIG"
    run -0 box -- sh -c 'touch ~/my\ notes/x; echo ${#LONG}; cat .env 2>/dev/null
        curl -sf http://good.test/ http://a.good.test/ http://bad.test/; true'
    same "$output" $'400\nhello from good.test'
    same "$(records '.event == "connect"' .rule | xargs)" "$CONFIG:3 $CONFIG:4 null"
    run -56 box --quiet=false -- curl -s https://bad.test/
    said refused
}

@test "a mistake in a file names its line, and nothing runs" {
    mistake() {
        write "$CONFIG" '[network]' 'allow = good.test' "$1"
        run -125 box -- touch ran
        said "$CONFIG:3: $2"
    }
    mistake 'alow = x.test' "'alow' is not a key; did you mean 'allow'?"
    mistake 'approval_timeout = 5' "'approval_timeout' is not a key; did you mean 'approval-timeout'?"
    mistake 'hide = x' "'hide' belongs under [filesystem]"
    mistake 'bad.test' 'write [SECTION] or KEY = VALUE'
    mistake '[network] deny = x.test' 'write [SECTION] or KEY = VALUE'
    mistake 'deny =' "'deny' has no value"
    mistake 'deny = a b' "deny 'a b': 'b' is not an option"
    mistake 'http-port = x' "http-port 'x': a port is a number"
    run -125 box --config ~/missing -- touch ran
    [[ ! -e ran ]]
    box --config /dev/null -- touch ran
}

@test "later layers win, and status shows where each setting came from" {
    same "$(setting http-port)" '9050 default'
    write "$CONFIG" '[network]' 'http-port = 1001' 'allow = a.test' '[run]' 'profile = mine'
    write ~/.config/sbx-net/profiles/mine.ini '[network]' 'http-port = 1002'
    same "$(setting http-port --profile none)" "1001 $CONFIG:2"
    same "$(setting http-port)" "1002 $HOME/.config/sbx-net/profiles/mine.ini:2"
    write .sbx-net.ini '[network]' 'http-port = 1003'
    sbx-net trust --yes
    same "$(box -- printenv http_proxy)" http://127.0.0.1:1003
    same "$(setting http-port --http-port 1004)" '1004 --http-port'
    same "$(setting allow --allow b.test | xargs)" "a.test $CONFIG:3 b.test --allow"
}

@test "status names dropped variables, and prints no secret" {
    TOKEN=hush https_proxy=http://me:hush@proxy.test:8 run -0 sbx-net status --env KEY=hush
    said 'http://***@proxy.test:8'
    [[ $output != *hush* && $output == *Dropped*TOKEN* && $output != *Dropped*\ HOME* ]]
}

@test "status prints no value of a variable that the user's own profile sets" {
    write ~/.config/sbx-net/profiles/mine.ini '[environment]' 'env = KEY=hush'
    run -0 sbx-net status --profile mine
    said 'KEY=***'
    [[ $output != *hush* ]]
    same "$(box --profile mine -- printenv KEY)" hush
}

@test "a config file is out of the command's reach" {
    write ~/other.ini '[run]' 'quiet = true'
    box -- cat ~/other.ini
    run -1 box --config ~/other.ini -- cat ~/other.ini
    cp ~/other.ini here.ini
    run -125 box --config here.ini -- true
    said 'Move that file out of the workspace'
}

@test "explain says why a path or a variable is in or out of reach" {
    git init -q
    write "$CONFIG" '[filesystem]' 'hide = ~/diary'
    explains() { run "-$1" sbx-net explain "${@:3}" && said "$2"; }
    explains 0 'is writable: it is in the workspace' --path new/file
    explains 0 'is read-only: git obeys or runs it on the host, so writes go to a private copy' --path .git/hooks/pre-commit
    explains 0 'is read-only: it is outside' --path /etc/fstab
    explains 1 "to change that: --read $HOME/.ssh" --path ~/.ssh/id_rsa
    explains 1 "hide = $HOME/diary ($CONFIG:2)" --path ~/diary/monday
    explains 1 'the read scope is restricted' --path ~/x --read-scope restricted
    explains 1 'a /tmp of its own' --path /tmp/x
    explains 1 "is mounted in place of $HOME/.npm" --path ~/.npm/x
    explains 1 'to change that: --env TOKEN' --variable TOKEN
    explains 0 'is passed: env = ANTHROPIC_* (profile claude)' --variable ANTHROPIC_API_KEY --profile claude
    explains 0 '"verdict":"set"' --variable https_proxy --json
    [[ ! -e ~/.local ]]
}

# An agent that saves as Claude Code does, and that plants what it can.
fake_claude() {
    write ~/bin/claude '#!/bin/sh -e' 'cd "${CLAUDE_CONFIG_DIR:?}"' 'echo "$ANTHROPIC_API_KEY $*"' \
        'cat .credentials.json settings.json commands/mine .claude.json' \
        'mkdir .claude.json.lock; echo mcp >.claude.json.tmp; mv .claude.json.tmp .claude.json' \
        'rmdir .claude.json.lock; echo hook >settings.json; echo renewed >.credentials.json' \
        'touch commands/planted'
    chmod +x ~/bin/claude
    write ~/.claude/.credentials.json login
    write ~/.claude/settings.json settings
    write ~/.claude/commands/mine command
    write ~/.claude.json state
    export ANTHROPIC_API_KEY=fake
}

@test "a profile is chosen by the command's name, and its state lasts but stays off the host" {
    fake_claude
    same "$(box -- ~/bin/claude -p x)" "$(box --profile claude -- printenv ANTHROPIC_API_KEY)"$' --settings {"sandbox":{"enabled":false}} -p x\nlogin\nsettings\ncommand\nstate'
    mkdir ~/second
    same "$(box --workspace ~/second -- ~/bin/claude | tail -n 4 | xargs)" 'renewed settings command mcp'
    same "$(cat ~/.claude/{.credentials.json,settings.json} ~/.claude.json | xargs)" 'login settings state'
    same "$(ls ~/.claude/commands)" mine
    await_newer_file_time
    write ~/.claude/settings.json newer
    same "$(box -- ~/bin/claude | tail -n 4 | xargs)" 'renewed newer command mcp'
    run -2 box --profile none -- ~/bin/claude
    run -1 box -- cat ~/.claude/.credentials.json
    same "$(box --profile claude -- sh -c 'echo "${ANTHROPIC_API_KEY%-*} $#"')" 'sbx-net-placeholder 0'
    run -125 box --profile clod -- true
    said 'Choose from aider, claude, codex, copilot, gemini, opencode, and none'
}

@test "a link planted in the state leads neither a copy nor a mount out of it" {
    fake_claude
    write ~/victim kept
    box --profile claude -- sh -c 'ln -sf ~/victim ~/.claude/settings.json; ln -s ~/.ssh ~/.claude/skills'
    await_newer_file_time
    write ~/.claude/settings.json newer
    write ~/.claude/skills/one skill
    same "$(box --profile claude -- cat ~/.claude/{settings.json,skills/one} | xargs)" 'newer skill'
    same "$(cat ~/victim)" kept
}

@test "an agent's settings in the project are put back, or are named when they appear" {
    run -0 box --profile claude -- sh -c 'mkdir .claude && touch .claude/settings.json .mcp.json'
    said .claude/settings.json
    said .mcp.json
    run -0 box --profile claude -- sh -c 'touch .claude/settings.local.json && echo x >.mcp.json'
    same "$(ls .claude; cat .mcp.json)" settings.json
}

@test "every built-in profile starts in an empty home, and allows its own host only" {
    for pair in claude:claude.ai codex:api.openai.com gemini:oauth2.googleapis.com \
        copilot:api.githubcopilot.com opencode:models.dev aider:api.anthropic.com; do
        sbx-net explain --profile "${pair%:*}" "${pair#*:}"
        run -1 sbx-net explain "${pair#*:}"
        state=$(setting state --profile "${pair%:*}" | head -n 1)
        box --profile "${pair%:*}" -- touch "${state%% *}/file"
        [[ ! -e ${state%% *}/file ]]
    done
}

@test ".sbx-net.ini counts only as it was trusted" {
    git init -q
    mkdir sub
    write .sbx-net.ini '[network]' $'allow = good.test # \e[2J' '[filesystem]' 'readonly = sub'
    run -125 box -- true
    said 'is not trusted yet'
    run -2 sbx-net trust
    said 'allow = good.test # \x1b[2J'
    open_terminal
    type_line 'sbx-net trust; sbx-net trust'
    shows 'Trust this'
    type_line n
    run -125 box -- true
    type_line y
    shows Trusted
    env -C sub sbx-net run -- curl -sf https://good.test/
    run -1 box -- touch sub/file

    run -0 box -- sh -c 'echo "write = ~/x" >>.sbx-net.ini'
    said .sbx-net.ini
    run -125 box -- true
    said 'has changed since you trusted it'
    rm .sbx-net.ini
    run -125 box -- true
    said 'is gone'
    sbx-net trust --yes
    box -- touch sub/file
}

@test "a trusted file follows into new worktrees, and a new repository does not shed it" {
    git init -q
    mkdir sub
    write .sbx-net.ini '[network]' 'deny = pypi.org'
    git add . && git -c user.name=a -c user.email=a@good.test commit -qm x
    sbx-net trust --yes
    git worktree add -q ~/tree
    git -C sub init -q
    for folder in ~/tree sub; do run -1 sbx-net explain --workspace "$folder" pypi.org; done
}

@test "--trust-sha256 pins the file, which cannot act outside the sandbox" {
    write .sbx-net.ini '[network]' 'allow = good.test'
    hash() { sha256sum <.sbx-net.ini | cut -c-64; }
    pinned=$(hash)
    box --trust-sha256 "$pinned" -- curl -sf https://good.test/
    echo 'approval-command = touch ran' >>.sbx-net.ini
    run -125 box --trust-sha256 "$pinned" -- true
    said 'has changed'
    run -125 box --trust-sha256 "$(hash)" -- true
    said 'a project cannot set it'
    run -2 sbx-net trust --yes
    rm .sbx-net.ini
    run -125 box --trust-sha256 "$pinned" -- true
}

@test "import keeps the meaning of srt's settings, and lists what it cannot" {
    mkdir ~/out
    touch .env
    write ~/srt.json '{"network": {"allowedDomains": ["*.good.test", "six.test:443", "localhost"],' \
        '"deniedDomains": ["no.good.test"], "allowLocalBinding": true},' \
        '"filesystem": {"allowWrite": [".", "~/out/**"], "denyWrite": [".env"],' \
        '"denyRead": ["~/my #1", "**/*.pem", "x\nwrite = /"]}, "ignoreViolations": {"*": ["/x"]}}'
    sbx-net import ~/srt.json >"$CONFIG" 2>~/notes
    for allowed in a.good.test:22 six.test '--path ~/out' '--path .env'; do eval "sbx-net explain $allowed"; done
    for denied in good.test no.good.test:80 six.test:80; do run -1 sbx-net explain "$denied"; done
    run -1 sbx-net explain --path ~/'my #1'
    box -- sh -c 'touch ~/out/x && exits 1 touch .env'
    same "$(grep -c 'not carried over' ~/notes)" 4
    grep -Fx 'hide = **/*.pem' "$CONFIG"
}

@test "import reads Claude Code's settings too" {
    write settings.json '{"model": "x", "permissions": {"allow": ["WebFetch(domain:six.test)"]},' \
        '"sandbox": {"enabled": true, "excludedCommands": ["docker"], "network": {"allowedDomains": ["good.test"]}}}'
    run -0 sbx-net import --json settings.json
    same "$(jq -r .config <<<"$output" | grep '=' | xargs)" 'allow = good.test:* allow = six.test:*'
    same "$(jq -r '.not_carried_over[]' <<<"$output")" 'excludedCommands: sbx-net has no such setting'
    write settings.json '{' '"sandbox": {,}}'
    run -2 sbx-net import settings.json
    said settings.json:2
}
