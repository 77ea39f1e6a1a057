#!/usr/bin/env bats
# Agents' folders, other tools' credentials, stowed keys, and keys in variables.
# shellcheck disable=SC2030,SC2031 # Each test sets its own variables.
# passes: abi-2
load common

# Each file holds "hush". The sandbox must start, and find that in none of them.
unreadable() { # FILE... [-- OPTION...]
    local files=()
    while (($#)) && [[ $1 != -- ]]; do
        grep -q hush "$1"
        files+=("$1")
        shift
    done
    same "$(box "${@:2}" -- sh -c 'grep -ls hush "$@"; echo started' sh "${files[@]}")" started
}

plant() {
    for file; do write "$file" hush; done
}

program() {
    write "$1" '#!/bin/sh' 'echo started'
    chmod +x "$1"
}

@test "agents' folders are hidden whole, from plain runs and from other agents" {
    files=(~/.{claude,codex,gemini,copilot,aider,opencode,config/opencode,config/anthropic}/next/year
        ~/.local/{share,state}/opencode/next-year ~/.gemini/.env ~/.codex/.credentials.json
        ~/.claude.json{.backup,.backup.17,.corrupted.3} ~/.aider.conf.yml ~/.env)
    plant "${files[@]}"
    unreadable "${files[@]}"
    mapfile -t others < <(printf '%s\n' "${files[@]}" | grep -v /.codex/)
    unreadable "${others[@]}" -- --profile codex
    for file in "${files[@]}"; do same "$(box --read "$file" -- cat "$file")" hush; done
    run -1 sbx-net explain --path ~/.gemini/.env
    said "$HOME/.gemini is hidden by default"
}

@test "so are the folders that variables name" {
    for name in CLAUDE_CONFIG_DIR CODEX_HOME COPILOT_HOME ANTHROPIC_CONFIG_DIR OPENCODE_CONFIG_DIR; do
        export "$name=$HOME/moved/$name"
        plant ~/moved/$name/new
    done
    export GEMINI_CLI_HOME=~/moved/gemini XDG_DATA_HOME=~/moved/data XDG_STATE_HOME=~/moved/state
    plant ~/moved/{gemini/.gemini,data/opencode,state/opencode}/new
    write ~/moved/gemini/notes notes
    mapfile -t files < <(find ~/moved -name new)
    unreadable "${files[@]}"
    same "$(box -- cat ~/moved/gemini/notes)" notes
    same "$(CODEX_HOME=$HOME box -- cat ~/moved/gemini/notes)" notes
}

@test "the credentials of deployment tools, editors and chat are hidden" {
    files=(~/.config/{helm/registry/config.json,.wrangler/config/default.toml,Slack/Cookies}
        ~/.config/{Code,VSCodium}/User/globalStorage/state.vscdb ~/.wrangler/config/default.toml
        ~/.local/share/com.vercel.cli/auth.json ~/.vscode/cli/token.json ~/.slack/credentials.json)
    plant "${files[@]}"
    unreadable "${files[@]}"
    for file in "${files[@]}"; do same "$(box --read "$file" -- cat "$file")" hush; done
    for path in ~/.slack/bin/slack ~/.env/bin/python; do
        program "$path"
        same "$(box -- "$path")" started
    done
}

@test "an agent that is installed in its own folder starts, with any profile or none" {
    mkdir -p ~/.local/bin
    for path in .claude/local/claude .codex/packages/standalone/1/codex .opencode/bin/opencode; do
        program ~/$path
        ln -s ~/$path ~/.local/bin/
        plant ~/${path%%/*}/new
    done
    PATH=~/.local/bin:$PATH
    for agent in claude codex opencode; do
        same "$(box -- $agent) $(box --profile none -- $agent) $(box -- sh -c $agent)" 'started started started'
        unreadable ~/.$agent/new
    done
    run -127 box --hide ~/.claude -- sh -c ~/.claude/local/claude
    run -127 box --hide ~/.claude/local -- sh -c ~/.claude/local/claude

    mv ~/.claude ~/elsewhere
    ln -s elsewhere ~/.claude
    mv ~/.opencode/bin ~/programs
    ln -s ../programs ~/.opencode/bin
    same "$(box -- sh -c 'claude; opencode' | xargs)" 'started started'
    unreadable ~/elsewhere/new
}

@test "a workspace can lie inside an agent's folder, be that folder, or hold it" {
    plant ~/.codex/{auth.json,.credentials.json,history.jsonl} .codex/auth.json
    mkdir -p ~/.codex/worktrees/one
    for profile in none codex; do
        box --profile $profile --workspace ~/.codex/worktrees/one -- touch $profile
        unreadable ~/.codex/history.jsonl -- --profile $profile --workspace ~/.codex/worktrees/one
    done
    same "$(echo ~/.codex/worktrees/one/*)" "$(echo ~/.codex/worktrees/one/{codex,none})"
    same "$(box --workspace ~/.codex -- cat history.jsonl)" hush
    unreadable ~/.codex/{auth.json,.credentials.json} -- --workspace ~/.codex
    unreadable ~/.codex/{auth.json,.credentials.json} -- --read ~/.codex
    export CODEX_HOME=$PWD/.codex
    box -- touch .codex/config.toml
    unreadable .codex/auth.json
}

@test "a profile still gives its agent the login, settings and skills, also stowed ones" {
    write ~/dotfiles/claude/.claude/settings.json hush
    write ~/dotfiles/claude/.claude/skills/one skill
    mkdir ~/.claude
    ln -s ../dotfiles/claude/.claude/{settings.json,skills} ~/.claude/
    write ~/.claude/.credentials.json login
    same "$(box --profile claude -- cat ~/.claude/{settings.json,skills/one,.credentials.json} | xargs)" 'hush skill login'
    unreadable ~/dotfiles/claude/.claude/settings.json
    plant ~/.gemini/.env ~/.aider.conf.yml ~/.opencode/opencode.json
    same "$(box --profile gemini -- cat ~/.gemini/.env)" hush
    same "$(box --profile aider -- cat ~/.aider.conf.yml)" hush
    same "$(box --profile opencode -- cat ~/.opencode/opencode.json)" hush
}

@test "stowed keys are hidden in the dotfiles too, also when those are the workspace" {
    files=(~/dotfiles/{ssh/id_ed25519,ssh/keys/work,deep/client.key,gemini.env} ~/vault/further)
    plant "${files[@]}"
    chmod 777 ~/dotfiles/ssh/id_ed25519
    write ~/dotfiles/vimrc plain
    mkdir -p ~/.ssh ~/.docker/certs.d/host ~/.gemini
    ln -s ../dotfiles/ssh/{id_ed25519,keys} ~/.ssh/
    ln -s ~/vault/further ~/.ssh ~/dotfiles/ssh/keys/
    ln -s . ~/dotfiles/ssh/keys/circle
    ln -s ~/dotfiles/deep/client.key ~/.docker/certs.d/host/
    ln -s ~/dotfiles/gemini.env ~/.gemini/next-year
    unreadable "${files[@]}"
    unreadable "${files[@]}" -- --workspace ~/dotfiles
    box --workspace ~/dotfiles -- sh -c 'echo more >>vimrc && exits 1 mv ssh moved 2>/dev/null'
    same "$(box --read ~/.ssh -- cat ~/.ssh/{id_ed25519,keys/work} | xargs)" 'hush hush'
    same "$(box --read ~/.ssh/id_ed25519 -- cat ~/.ssh/id_ed25519)" hush
}

@test "links in a folder that the user hides are followed too" {
    plant ~/dotfiles/diary
    mkdir ~/private
    ln -s ../dotfiles/diary ~/private/
    same "$(box -- cat ~/dotfiles/diary)" hush
    unreadable ~/dotfiles/diary -- --hide ~/private
}

@test "a link in a hidden folder hides no project, program or system file" {
    write skills/one skill
    write ~/other/file other
    program ~/tools/plugin
    program ~/bin/tool
    mkdir -p ~/.claude ~/.docker/cli-plugins ~/.ssh
    ln -s ~/project/skills ~/project ~/.claude/
    ln -s ~/other ~/.claude/commands
    ln -s /usr/bin/env ~/tools/plugin ~/.docker/cli-plugins/
    ln -s ~ /usr/share /dev/null ~/bin /nowhere ~/.docker/
    ln -s / ~/.docker/root
    ln -s loop ~/.ssh/loop
    PATH=~/bin:$PATH run -0 box -- env sh -c 'cat skills/one ~/other/file; ~/tools/plugin; tool; ls /usr/share >/dev/null'
    same "${lines[*]}" 'skill other started started'
    ln -s ~/project ~/.ssh/keys
    run -0 box -- touch made
    said 'holds a writable folder and is not hidden'
}

@test "the search for links skips histories and caches, and refuses past its limits" {
    mkdir -p ~/.claude/projects ~/.mozilla/firefox ~/.kube/cache ~/.ssh/many
    (cd ~/.ssh/many && seq 20001 | xargs touch)
    run -125 box -- true
    said "$HOME/.ssh is hidden, but has more than 20000 entries"
    run -0 box --hide ~/.ssh/many -- true
    said "WARNING: $HOME/.ssh/many is hidden, but has more than 20000 entries"
    for folder in ~/.claude/projects ~/.mozilla/firefox ~/.kube/cache; do
        mv ~/.ssh/many "$folder"
        same "$(box -- true 2>&1)" ''
        mv "$folder/many" ~/.ssh
    done
    rm -r ~/.ssh/many
    mkdir -p ~/.ssh/"$(seq -s / 17)"
    run -125 box -- true
    said 'more than 16 levels'
}

@test "--ssh-agent works with a stowed config, and shows no stowed key" {
    mkdir -p ~/dotfiles/ssh/conf.d ~/.ssh
    ssh-keygen -q -t ed25519 -N '' -C hush -f ~/dotfiles/ssh/id_ed25519
    write ~/dotfiles/ssh/config "Include $HOME/.ssh/conf.d/* $HOME/dotfiles/ssh/direct"
    write ~/dotfiles/ssh/conf.d/work 'Host work' 'Port 2222'
    write ~/dotfiles/ssh/direct 'Host work' 'User stowed'
    ln -s ~/dotfiles/ssh/* ~/.ssh/
    SSH_AUTH_SOCK=$(mktemp -d)/agent
    export SSH_AUTH_SOCK
    serve ssh-agent -D -a "$SSH_AUTH_SOCK" >/dev/null
    eventually ssh-add -q ~/.ssh/id_ed25519
    same "$(box --ssh-agent -- ssh -F ~/.ssh/config -TG work | grep -E '^(user|port) ' | xargs)" 'user stowed port 2222'
    box --ssh-agent -- ssh-add -T ~/.ssh/id_ed25519.pub
    run -1 box --ssh-agent -- cat ~/dotfiles/ssh/id_ed25519
    box --ssh-agent --workspace ~/dotfiles -- sh -c 'grep -q Include ~/.ssh/config && exits 1 cat ssh/id_ed25519'
}

@test "a profile's wildcard passes settings and no credential" {
    export ANTHROPIC_ADMIN_KEY=hush ANTHROPIC_FOUNDRY_API_KEY=hush CLAUDE_CODE_OAUTH_REFRESH_TOKEN=hush \
        ANTHROPIC_CUSTOM_HEADERS='X-Key: hush' ANTHROPIC_BEDROCK_BASE_URL=https://me:hush@good.test/v1 \
        OPENAI_ADMIN_KEY=hush AIDER_API_KEY=gemini=hush AIDER_SET_ENV=KEY=hush OPENCODE_AUTH_CONTENT=hush \
        CLAUDE_CODE_MAX_OUTPUT_TOKENS=8000 CLAUDE_CODE_API_KEY_HELPER_TTL_MS=5000
    for profile in codex aider opencode claude; do
        run -0 box --profile $profile -- env
        [[ $output != *hush* ]]
    done
    said CLAUDE_CODE_MAX_OUTPUT_TOKENS=8000
    said CLAUDE_CODE_API_KEY_HELPER_TTL_MS=5000
    said ANTHROPIC_BEDROCK_BASE_URL=https://good.test/v1
    run -1 sbx-net explain --profile claude --variable ANTHROPIC_ADMIN_KEY
    said '--env ANTHROPIC_ADMIN_KEY'
    said "looks like a credential's"
    for pattern in ANTHROPIC_ADMIN_KEY 'ANTHROPIC_*'; do
        same "$(box --profile claude --env "$pattern" -- printenv ANTHROPIC_ADMIN_KEY)" hush
    done
    KEY=hush-hush ANTHROPIC_CUSTOM_HEADERS='X-Key: hush-hush' run -0 box --profile claude --secret KEY@good.test \
        --env ANTHROPIC_CUSTOM_HEADERS -- printenv ANTHROPIC_CUSTOM_HEADERS
    said 'X-Key: sbx-net-placeholder-'
    write ~/.config/sbx-net/profiles/mine.ini '[environment]' 'env = ANTHROPIC_*'
    same "$(box --profile mine -- printenv ANTHROPIC_ADMIN_KEY)" hush
    same "$(OPENCODE_SERVER_PASSWORD=guard box --profile opencode -- printenv OPENCODE_SERVER_PASSWORD)" guard
}

@test "the keys that an agent needs are secrets for its provider" {
    export ANTHROPIC_FOUNDRY_API_KEY=hush ANTHROPIC_FOUNDRY_AUTH_TOKEN=hush ANTHROPIC_FOUNDRY_RESOURCE=acme \
        ANTHROPIC_AWS_API_KEY=hush AWS_REGION=eu-west-1 AIDER_OPENAI_API_KEY=hush AIDER_ANTHROPIC_API_KEY=hush \
        OPENCODE_API_KEY=hush
    # This upstream proxy closes each tunnel, so only a host with a secret gets an answer in TLS: our 502.
    serve python3 -c 'import socket
server = socket.create_server(("127.0.0.1", 0))
print(server.getsockname()[1], flush=True)
while True:
    with server.accept()[0] as client:
        client.recv(4096)
        client.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
        client.recv(4096)' >port
    eventually test -s port
    status_from() {
        box --quiet --profile "$1" --allow "$2" --upstream-proxy "http://127.0.0.1:$(<port)" -- \
            curl -s -o /dev/null -w '%{http_code}' "https://$2/" </dev/null
    }
    same "$(status_from claude good.test)" 000
    while read -r profile name host; do
        [[ $(box --profile "$profile" -- printenv "$name" </dev/null) == sbx-net-placeholder-* ]]
        same "$(status_from "$profile" "$host")" 502
    done <<END
claude ANTHROPIC_FOUNDRY_API_KEY acme.services.ai.azure.com
claude ANTHROPIC_FOUNDRY_AUTH_TOKEN acme.services.ai.azure.com
claude ANTHROPIC_AWS_API_KEY aws-external-anthropic.eu-west-1.api.aws
aider AIDER_OPENAI_API_KEY api.openai.com
aider AIDER_ANTHROPIC_API_KEY api.anthropic.com
opencode OPENCODE_API_KEY opencode.ai
END
}
