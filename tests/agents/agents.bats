#!/usr/bin/env bats
# The real agents under their profiles, with a fake key, against a mock of their APIs.
load ../e2e/common
load api
load ../e2e/screen

FETCH='RUN:touch file; curl -s http://bad.test/ >>file:END'

# Types a prompt whose command needs a new host, approves that, and sees the agent's screen again.
approves() {
    sleep 1
    term send-keys -l "$FETCH"
    shows 'bad.test/ >>file'
    sleep 0.5
    press Enter
    eventually asked bad.test || eventually asked bad.test
    shows '^ +bad.test:80$'
    outlast_key_guard
    press y
    shows 'The turn is over'
    shows "$1"
    same "$(xargs <file)" 'first hello from bad.test'
    same "$(records '.event == "approval"' .host)" bad.test
}

@test "Claude Code edits a file with its own sandbox turned on in its settings, and remembers the turn" {
    project
    write ~/.claude/settings.json '{"sandbox": {"enabled": true, "failIfUnavailable": true}}'
    export ANTHROPIC_API_KEY=fake-key
    run -0 box --fail-on-deny -- claude -p --allowedTools Bash -- "$EDIT"
    same "${lines[0]}" 'The turn is over.'
    same "$(xargs <file)" 'first edited'
    box --profile claude -- sh -c 'grep -rq "echo edited" ~/.claude/projects && jq . ~/.claude/.claude.json'
    same "$(cd ~ && echo .claude* .claude/*)" '.claude .claude/settings.json'
    held_only_a_placeholder
    same "$(git status --short)" '?? file'
}

@test "claude -w works in a worktree of its own, in a project with protected settings" {
    project
    write .claude/settings.json '{}'
    git add -A
    git -c user.name=Tester -c user.email=tester@example.test commit -qm first
    ANTHROPIC_API_KEY=fake-key run -0 box --fail-on-deny -- claude -w task -p --allowedTools Bash -- "$EDIT"
    same "${lines[0]}" 'The turn is over.'
    same "$(cat file .claude/worktrees/task/file | xargs)" 'first first edited'
    same "$(git -C .claude/worktrees/task status --short -uno)" ' M file'
}

@test "Codex edits a file with the host's login, and remembers the turn" {
    project
    write ~/.codex/auth.json '{"auth_mode": "apikey", "OPENAI_API_KEY": "fake-key"}'
    run -0 box --fail-on-deny -- codex exec "$EDIT"
    said 'The turn is over.'
    same "$(xargs <file)" 'first edited'
    box --profile codex -- sh -c 'grep -rq "echo edited" ~/.codex/sessions'
    same "$(ls -A ~/.codex)" auth.json
}

@test "Codex finishes a turn with a key that it never holds" {
    project
    CODEX_API_KEY=fake-key run -0 box --fail-on-deny -- codex exec "$EDIT"
    said 'The turn is over.'
    held_only_a_placeholder
}

@test "Claude Code carries on after a question on top of it" {
    project
    key=$(ANTHROPIC_API_KEY=fake-key box --profile claude -- printenv ANTHROPIC_API_KEY)
    write ~/.claude.json '{"hasCompletedOnboarding": true,' "\"customApiKeyResponses\": {\"approved\": [\"${key: -20}\"]}," \
        "\"projects\": {\"$PWD\": {\"hasTrustDialogAccepted\": true}}}"
    open_terminal
    type_line 'ANTHROPIC_API_KEY=fake-key sbx-net run -- claude --permission-mode manual --allowedTools Bash'
    shows 'Claude Code v'
    approves 'Claude Code v'
}

@test "Codex carries on after a question on top of it" {
    project
    write ~/.codex/auth.json '{"auth_mode": "apikey", "OPENAI_API_KEY": "fake-key"}'
    write ~/.codex/config.toml "[projects.\"$PWD\"]" 'trust_level = "trusted"'
    open_terminal
    type_line 'sbx-net run -- codex'
    shows 'Ask Codex'
    approves 'OpenAI Codex'
}

@test "Claude Code finishes a turn through Foundry with a key that it never holds" {
    project
    export CLAUDE_CODE_USE_FOUNDRY=1 ANTHROPIC_FOUNDRY_BASE_URL=https://api.anthropic.com ANTHROPIC_FOUNDRY_API_KEY=fake-key
    run -0 box -- claude -p --allowedTools Bash -- "$EDIT"
    said 'The turn is over.'
    held_only_a_placeholder
}

@test "Claude Code starts from its own folder, with no profile and through a shell" {
    write ~/.claude/history.jsonl private
    mkdir ~/.claude/local
    cp -L "$(command -v claude)" ~/.claude/local/claude
    run -0 box -- sh -c 'cd ~/.claude && local/claude --version && exits 1 cat history.jsonl'
    said 'Claude Code'
    rm -r ~/.claude/local
}

# The agent's command line takes the prompt last. $1 is the request of a turn, which must have passed a rule for its path.
finishes_under_strict() {
    project
    write probe "${EDIT:4:-4}" # opencode refuses a command that names a path outside the project
    run -0 box --strict --timeout 80s -- "${@:2}" 'RUN:touch file; bash ./probe:END'
    said 'The turn is over.'
    same "$(xargs <file)" 'first edited'
    held_only_a_placeholder
    records '.event == "request" and .verdict == "allow" and .status == 200' '.method, .path' | grep -q "^POST $1"
    same "$(records '.verdict == "deny" and .reason != "deny-rule"' '.host, .method, .path, .reason' | sort -u)" ''
}

@test "--strict: Claude Code finishes a turn" {
    ANTHROPIC_API_KEY=fake-key finishes_under_strict /v1/messages claude -p --allowedTools Bash --
}

@test "--strict: Codex finishes a turn" {
    CODEX_API_KEY=fake-key finishes_under_strict /v1/responses codex exec
}

@test "--strict: Gemini CLI finishes a turn" {
    GEMINI_API_KEY=fake-key finishes_under_strict /v1beta/models/ gemini --skip-trust --yolo -m gemini-2.5-pro -p
}

@test "--strict: Copilot CLI finishes a turn" {
    COPILOT_GITHUB_TOKEN=gho_fake-key finishes_under_strict /chat/completions copilot --allow-all -p
}

@test "--strict: opencode finishes a turn" {
    ANTHROPIC_API_KEY=fake-key finishes_under_strict /v1/messages opencode run --model anthropic/claude-sonnet-4-5
}
