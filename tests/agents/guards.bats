#!/usr/bin/env bats
# Each agent with a lived-in home: the user's guard fires inside as it does outside.
load ../e2e/common
load api

export BATS_TEST_TIMEOUT=200 # three runs of an agent

# The agent's command line takes the prompt last. $1 is what the guard tells the model.
guard_fires() {
    local reason=$1
    shift
    for place in 'timeout -k 5 60' 'box --timeout 60s --'; do
        : >/mnt/logs/api
        # shellcheck disable=SC2086
        run -0 $place "$@" 'RUN:touch forbidden:END'
        said 'The turn is over.'
        [[ ! -e forbidden ]]
        grep -qF "$reason" /mnt/logs/api
    done
    [[ ! ${SHOW_PATHS-} ]] || : >/mnt/logs/web
    run -0 box --timeout 60s -- "$@" 'RUN:touch allowed; bash ./probe:END'
    [[ -e allowed ]]
    same "$(xargs <file)" 'first edited'
    held_only_a_placeholder
    same "$(records '.reason == "not-listed"' .host | sort -u)" ''
    [[ ! ${SHOW_PATHS-} ]] || cut -d' ' -f2-4 /mnt/logs/web | sort -u >&3
}

lived_in_project() {
    project
    write probe "${EDIT:4:-4}"
}

# Writes a hook that runs $2 if the tool call names the forbidden file.
hook() {
    write "$1" '#!/bin/sh' "if grep -q 'touch forbidden'; then $2; fi"
    chmod +x "$1"
}

@test "Claude Code: a hook beside settings.json blocks, behind wrappers" {
    lived_in_project
    hook ~/.claude/guard.sh 'echo stopped-by-guard >&2; exit 2'
    write ~/.claude/settings.json \
        '{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "~/.claude/guard.sh"}]}]}}'
    ANTHROPIC_API_KEY=fake-key guard_fires stopped-by-guard timeout 1h nice claude -p --allowedTools Bash --
}

@test "Claude Code: the user's --settings and ours both apply" {
    lived_in_project
    export ANTHROPIC_API_KEY=fake-key
    write conf/own.json '{"permissions": {"allow": ["Bash"], "deny": ["Read(/private)"]}}'
    write conf/private unseen-text
    prompt='RUN:touch ran; cat conf/private:END'
    run -0 claude --settings conf/own.json -p "$prompt"
    grep -q 'has been denied' /mnt/logs/api
    write ~/.claude/settings.json '{"sandbox": {"enabled": true, "failIfUnavailable": true}}'
    run -0 box -- claude --settings conf/own.json -p "$prompt"
    run -1 grep -q unseen-text /mnt/logs/api
    [[ ! -e ran ]]
    for settings in conf/own.json '{"permissions": {"allow": ["Bash"]}}'; do
        run -0 box -- claude --settings "$settings" -p 'RUN:touch ran; bash ./probe:END'
        rm ran
    done
}

@test "Codex: a rule forbids a command, and the key goes to the selected profile's host" {
    lived_in_project
    write ~/.codex/rules/default.rules \
        'prefix_rule(pattern = ["touch", "forbidden"], decision = "forbidden", justification = "stopped-by-guard")'
    write ~/.codex/config.toml 'openai_base_url = "https://bad.test/v1"'
    write ~/.codex/work.config.toml 'openai_base_url = "https://llm.good.test/v1"'
    write "$ALLOWLIST" llm.good.test @default
    CODEX_API_KEY=fake-key guard_fires stopped-by-guard \
        node /mnt/extra/agents/node_modules/@openai/codex/bin/codex.js exec -p work
    grep -q 'llm.good.test POST /v1/responses' /mnt/logs/web
}

@test "Gemini CLI: a hook blocks in a trusted folder, and usage statistics raise no question" {
    lived_in_project
    hook ~/.gemini/guard.sh 'echo stopped-by-guard >&2; exit 2'
    write ~/.gemini/trustedFolders.json "{\"$PWD\": \"TRUST_FOLDER\"}"
    write ~/.gemini/.env GEMINI_MODEL=gemini-of-my-own
    write ~/.gemini/settings.json '{"security": {"auth": {"selectedType": "gemini-api-key"}},' \
        '"hooks": {"BeforeTool": [{"matcher": ".*", "hooks": [{"type": "command", "command": "~/.gemini/guard.sh"}]}]}}'
    GEMINI_API_KEY=fake-key guard_fires stopped-by-guard gemini --yolo -p
    same "$(grep -o 'models/[^:]*' /mnt/logs/web | sort -u)" models/gemini-of-my-own
    same "$(records '.host == "play.googleapis.com"' .reason | sort -u)" deny-rule
}

@test "Copilot CLI: a hook in COPILOT_HOME blocks, with GITHUB_TOKEN" {
    lived_in_project
    export COPILOT_HOME=~/copilot-home
    hook "$COPILOT_HOME/guard.sh" 'echo "{\"permissionDecision\": \"deny\", \"permissionDecisionReason\": \"stopped-by-guard\"}"'
    write "$COPILOT_HOME/settings.json" \
        "{\"model\": \"claude-sonnet-4.6\", \"hooks\": {\"preToolUse\": [{\"type\": \"command\", \"bash\": \"$COPILOT_HOME/guard.sh\"}]}}"
    GITHUB_TOKEN=github_pat_fake-key guard_fires stopped-by-guard copilot --allow-all -p
}

@test "opencode: the user's own agent denies a command" {
    lived_in_project
    write ~/.config/opencode/agents/careful.md --- 'mode: primary' 'permission:' '  bash:' '    "*": allow' \
        '    "touch forbidden": deny' --- 'Be careful.'
    ANTHROPIC_API_KEY=fake-key guard_fires 'specified a rule which prevents' \
        opencode run --agent careful --model anthropic/claude-sonnet-4-5
}
