#!/usr/bin/env bats
# Claude Code's conversations and MCP servers, between the host and the sandbox.
# shellcheck disable=SC2016,SC2030,SC2031
load ../e2e/common
load api

# Prints the ID of the conversation in which a prompt was answered.
turn() {
    "$@" -p --output-format json hello | jq -er .session_id
}

@test "Claude Code goes on with a conversation from outside, and one can be carried back" {
    project
    export ANTHROPIC_API_KEY=fake-key
    outside=$(turn claude)
    mkdir ~/project-2
    other=$(cd ~/project-2 && turn claude)
    same "$(turn box -- claude --continue 2>~/notices)" "$outside"
    same "$(turn box -- claude --resume "$outside" 2>>~/notices)" "$outside"
    run -1 grep replaced ~/notices
    run -1 box -- claude --resume "$other" -p hello
    said 'No conversation found'
    run -1 box --profile claude -- grep -rl "$other" ~/.claude

    inside=$(turn box -- claude)
    run -1 claude --resume "$inside" -p hello
    folder=~/.claude/projects/$(pwd -P | sed 's/[^a-zA-Z0-9]/-/g')
    box --profile claude -- cat "$folder/$inside.jsonl" >~/carried
    mv ~/carried "$folder/$inside.jsonl"
    same "$(turn claude --resume "$inside")" "$inside"
}

@test "Claude Code sees an MCP server that is added or removed outside later" {
    project
    export ANTHROPIC_API_KEY=fake-key
    claude mcp add --scope user early true
    box -- claude mcp add --scope user own true
    claude mcp add --scope user later true
    claude mcp add --scope local here true
    claude mcp remove --scope user early
    servers() { "$@" mcp list | sed -n 's/: true.*//p' | sort | xargs; }
    same "$(servers claude)" 'here later'
    same "$(servers box -- claude)" 'here later own'
}
