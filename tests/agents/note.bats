#!/usr/bin/env bats
# Each agent's model gets the note beside the user's own instructions, and can ask why a fetch failed.
load ../e2e/common
load api

# The agent's command line takes the prompt last.
is_told() {
    project
    run -0 box --timeout 80s -- "$@" "RUN:touch file; curl -s http://bad.test/ >file; ${PROGRAM-sbx-net} why:END"
    said 'The turn is over.'
    grep -q 'You are running in the sbx-net sandbox' /mnt/logs/api
    grep -q own-instruction-1 /mnt/logs/api
    grep -q own-instruction-2 /mnt/logs/api
    same "$(git status --short)" '?? file'
    grep -q 'sbx-net allow bad.test' /mnt/logs/api
}

@test "Claude Code is told, unless that is turned off" {
    export ANTHROPIC_API_KEY=fake-key
    write ~/.claude/CLAUDE.md own-instruction-1
    is_told claude --append-system-prompt own-instruction-2 -p --allowedTools Bash --
    : >/mnt/logs/api
    box --profile claude -- sh -c 'rm ~/.claude/rules/sbx-net.md; claude -p hello'
    grep -q 'sbx-net sandbox' /mnt/logs/api
    : >/mnt/logs/api
    box --tell-agent off -- claude -p hello
    grep -q own-instruction-1 /mnt/logs/api
    run -1 grep -q 'sbx-net sandbox' /mnt/logs/api
}

@test "Codex is told" {
    write ~/.codex/AGENTS.md own-instruction-1
    write ~/.codex/config.toml 'developer_instructions = "own-instruction-2"'
    run -1 box -- codex login status
    said 'Not logged in'
    # Codex starts a login shell, which resets PATH, so the note has the full path too.
    PROGRAM=/dev/sbx-net/sbx-net CODEX_API_KEY=fake-key is_told codex exec
}

@test "Gemini CLI is told, and its subcommands work" {
    write ~/.gemini/GEMINI.md own-instruction-1
    write ~/more/GEMINI.md own-instruction-2
    export GEMINI_API_KEY=fake-key
    is_told gemini --include-directories ~/more --skip-trust --yolo -m gemini-2.5-pro -p
    run -0 box -- gemini mcp list
    said 'No MCP servers'
}

@test "Copilot CLI is told" {
    write ~/.copilot/copilot-instructions.md own-instruction-1
    write ~/more/own.instructions.md own-instruction-2
    COPILOT_CUSTOM_INSTRUCTIONS_DIRS=~/more COPILOT_GITHUB_TOKEN=gho_fake-key is_told copilot --allow-all -p
}

@test "opencode is told" {
    write ~/one.md own-instruction-1
    write ~/two.md own-instruction-2
    write ~/.config/opencode/opencode.json "{\"instructions\": [\"$HOME/one.md\"]}"
    OPENCODE_CONFIG_CONTENT="{\"instructions\": [\"$HOME/two.md\"]}" ANTHROPIC_API_KEY=fake-key \
        is_told opencode run --model anthropic/claude-sonnet-4-5
}
