#!/usr/bin/env bats
# What a profile shows of the user's agent folder, and what it keeps back.
# passes: abi-2
# shellcheck disable=SC2016
load common

claude() {
    box --quiet --snapshot off --profile claude "${@:2}" -- sh -ec "cd ~/.claude; $1"
}

script() {
    write "$1" '#!/bin/sh' "${@:2}"
    chmod +x "$1"
}

# Prints the folder in which Claude Code keeps the conversations of a directory.
conversations() {
    echo ~/.claude/projects/"${1//[^a-zA-Z0-9]/-}"
}

host_files() {
    find ~/.claude* ~/dotfiles -printf '%p %s %C@\n' | sort
}

@test "scripts, links and large trees work as outside, and no write reaches the host" {
    script ~/.claude/guard.sh 'echo logged >>~/.claude/logs/guard && echo blocked'
    script ~/dotfiles/hooks/stowed.sh 'cat "$(dirname "$(readlink -f "$0")")/word"'
    write ~/dotfiles/hooks/word beside
    write ~/dotfiles/settings.json stowed
    write ~/.codex/AGENTS.md shared
    write ~/.claude/plugins/installed.json list
    script ~/.claude/plugins/cache/big/hook 'echo plugin'
    (cd ~/.claude/plugins/cache/big && seq 300 | xargs touch)
    mkdir ~/.claude/{logs,.claude.json.lock}
    ln -s ../dotfiles/{hooks,settings.json} ~/.claude/
    ln -s ../.codex/AGENTS.md ~/.claude/CLAUDE.md
    use='./guard.sh; hooks/stowed.sh; plugins/cache/big/hook; cat settings.json CLAUDE.md plugins/installed.json'
    outside=$(cd ~/.claude && sh -ec "$use")
    same "$(xargs <<<"$outside")" 'blocked beside plugin stowed shared list'
    before=$(host_files)
    same "$(claude "$use")" "$outside"
    same "$(claude "$use" --read-scope restricted)" "$outside"
    claude 'mkdir .claude.json.lock; echo x >new; mv new settings.json; echo x | tee guard.sh plugins/installed.json
        exits 1 touch hooks/word plugins/cache/big/hook'
    same "$(host_files)" "$before"
    claude 'test -e plugins/cache/big/2 -a ! -e plugins/cache/big/1' --hide ~/.claude/plugins/cache/big/1
    same "$(find ~/.local/state/sbx-net -name 300)" ''
}

@test "each profile shows the user's settings, and none of the conversations" {
    check() {
        local folder=$2 name
        for name in $3; do write "$folder/$name" '{"mark": "shown"}'; done
        for name in $4; do write "$folder/$name" private; done
        run -0 box --snapshot off --profile "$1" -- sh -c 'cd "$0"; grep -Rl -e shown -e private . | cut -c3-' "$folder"
        same "$(sort <<<"$output")" "$(tr ' ' '\n' <<<"$3" | sort)"
    }
    check claude ~/.claude 'settings.json output-styles/a next/year' 'history.jsonl projects/-other/a.jsonl todos/a
        file-history/a/b plans/a paste-cache/a debug/a backups/a tasks/a/b shell-snapshots/a .git/objects/a'
    check codex ~/.codex 'rules/default.rules work.config.toml .env auth.json' 'history.jsonl sessions/2026/a
        archived_sessions/a state_5.sqlite state_5.sqlite-wal session_index.jsonl log/a memories/a'
    check gemini ~/.gemini 'trustedFolders.json .env policies/a.toml tmp/bin/rg' 'tmp/other/chats/a history/other/a'
    COPILOT_HOME=~/moved check copilot ~/moved 'settings.json config.json hooks/a.json' 'session-state/a/b
        session-store.db command-history-state.json logs/a'
    check opencode ~/.config/opencode 'agents/a.md opencode.json' ''
    check opencode ~/.local/share/opencode auth.json 'opencode.db opencode.db-wal storage/a snapshot/a/b tool-output/a'
    check opencode ~/.local/state/opencode model.json 'prompt-history.jsonl prompt-stash.jsonl'
    check aider ~/.aider 'oauth-keys.env conventions.md' chat.history.md
}

@test "the host's version wins at each start, and the sandbox's is kept" {
    write ~/.claude/settings.json guard
    write ~/.claude/hooks/old old
    write ~/.claude/hooks/deleted deleted
    claude 'cp -p settings.json time; echo loose >settings.json; touch -r time settings.json
        rm hooks/deleted; echo planted >later; echo own >own'
    write ~/.claude/later added
    rm ~/.claude/hooks/old
    run -0 claude 'cat settings.json later own; ls hooks'
    said "the host's version has replaced the sandbox's later and 1 more, kept in $HOME"
    same "${lines[*]:1}" 'guard added own deleted'
    same "$(cat "${lines[0]##* }"/* | xargs)" 'planted loose'
    script ~/.claude/scripts/tool 'echo found'
    same "$(PATH=$PATH:~/.claude/scripts box --profile claude -- sh -c tool 2>&1)" found
    write ~/.claude/settings.json GUARD
    same "$(claude 'cat settings.json' 2>&1)" GUARD
    claude 'test ! -e later' --hide ~/.claude/later

    claude 'echo kept >settings.json' --copy ~/.claude/settings.json
    same "$(claude 'cat settings.json' --copy ~/.claude/settings.json)" kept
}

@test "nothing that is left in the state blocks a start, or leads a copy out of it" {
    write ~/victim/a kept
    for name in link/a closed/a file/a pipe folder; do write ~/.claude/$name host; done
    write ~/.claude.json '{"a": "host"}'
    write "$(conversations "$PWD")/one.jsonl" host
    claude 'rm -r link file pipe folder .claude.json projects/*; ln -s ~/victim link; echo x >file; mkfifo pipe .claude.json
        mkdir -p folder/inner; ln -s ~/victim '"$(conversations "$PWD")"'; chmod 0 closed/a closed folder projects .'
    same "$(claude 'cat link/a closed/a file/a pipe folder projects/*/one.jsonl; jq -r .a .claude.json' | xargs)" \
        'host host host host host host host'
    claude 'rm -r link; ln -s ~/victim link'
    rm -r ~/.claude/link
    claude true
    same "$(cat ~/victim/*)" kept
}

@test "a link in the folder uncovers no credentials" {
    write ~/dotfiles/key secret
    mkdir ~/.ssh
    ln -s ../dotfiles/key ~/.ssh/
    write ~/.codex/auth.json secret
    write ~/dotfiles/gemini.env own
    mkdir ~/.gemini
    ln -s ~/.ssh/key ~/.ssh ~/.codex ~/.codex/auth.json ~/.gemini/
    ln -s ~ ~/.gemini/home
    ln -s ~/dotfiles/gemini.env ~/.gemini/.env
    read='cd ~/.gemini; cat .env key .ssh/key auth.json .codex/auth.json home/.ssh/key 2>/dev/null | xargs'
    same "$(sh -c "$read")" 'own secret secret secret secret secret'
    same "$(box --profile gemini -- sh -c "$read")" own
}

@test "a project has its own conversations, from outside, from inside and from an older state" {
    mkdir ~/project-2
    here=$(conversations "$PWD")
    write "$here/one.jsonl" outside
    touch -d 2001-01-01 "$here/one.jsonl"
    write "$here--claude-worktrees-task/two.jsonl" worktree
    write "$here-2/three.jsonl" other
    same "$(claude "cat projects/*/*; date -r $here/one.jsonl +%Y; echo more >>$here/one.jsonl" | sort | xargs)" '2001 outside worktree'
    state=$(echo ~/.local/state/sbx-net/profiles/claude/claude-????????????????)
    write "$state/projects/${here##*/}/old.jsonl" old
    write "$state/projects/${here##*/}-2/old.jsonl" other-old
    same "$(claude 'grep -Rh . .' --workspace ~/project-2 | sort | xargs)" 'other other-old'
    same "$(claude 'grep -Rh . .' | sort | xargs)" 'more old outside worktree'
    same "$(cat "$here"/*)" outside

    claude "cat $here/one.jsonl" >~/carried
    mv ~/carried "$here/one.jsonl"
    same "$(claude "cat $here/one.jsonl" 2>&1 | xargs)" 'outside more'
}

@test "MCP servers follow the host, and the agent's own changes to that file last" {
    write ~/.claude.json '{"starts": 1, "cut": "\ud83d", "mcpServers": {"a": {"command": "a"}, "gone": {}},' \
        '"projects": {"/other": {"history": ["private"], "disabledMcpServers": ["a"]}}}'
    claude 'jq ".starts = 2 | .mcpServers.a.args = [1] | .mcpServers.own = {} | .projects[].disabledMcpServers = []" \
        .claude.json >new; mv new .claude.json'
    sed -i 's/"gone"/"later"/' ~/.claude.json
    same "$(claude 'jq -cS "del(.cut)" .claude.json')" \
        '{"mcpServers":{"a":{"command":"a"},"later":{},"own":{}},"projects":{"/other":{"disabledMcpServers":["a"]}},"starts":2}'
    write ~/.claude.json '{"starts": '
    run -0 claude 'jq .starts .claude.json'
    said 'is not a JSON object'
    same "${lines[1]}" 2
}

@test "runs that start and work at once keep their files and mounts" {
    write ~/.claude/large/guard guard
    (cd ~/.claude/large && seq 300 | xargs touch)
    write ~/.claude/settings.json one
    starts=()
    for run in 1 2 3; do
        claude "cat large/guard settings.json >made-$run" &
        starts+=($!)
    done
    for run in "${starts[@]}"; do wait "$run"; done
    start_box --profile claude
    write ~/.claude/settings.json two
    claude 'echo second >made-4'
    same "$(inside 'cd ~/.claude; cat made-* large/guard settings.json' | xargs)" 'guard one guard one guard one second guard two'
    stop_box
}

@test "without mounts a guard still runs, or the run is refused" {
    script ~/.claude/guard.sh 'echo blocked'
    write ~/.claude/large/guard large
    (cd ~/.claude/large && seq 300 | xargs touch)
    write ~/.claude/history.jsonl private
    write "$(conversations "$PWD")/one.jsonl" private
    write ~/.gemini/settings.json guard
    use='cd "$CLAUDE_CONFIG_DIR"; ./guard.sh; ~/.claude/guard.sh; cat large/guard; touch new
        exits 1 cat ~/.claude/history.jsonl 2>/dev/null; exits 1 touch ~/.claude/new 2>/dev/null'
    claude true
    run -0 without userns sbx-net run --quiet --enforcement warn --profile claude -- sh -ec "$use"
    said $'blocked\nblocked\nlarge'
    said 'without mounts, the conversations in'
    same "$(claude "$use" 2>&1 | xargs)" 'blocked blocked large'
    run -125 without userns sbx-net run --enforcement warn --profile gemini -- true
    said "add: --read $HOME/.gemini"
    run -0 without userns sbx-net run --enforcement warn --profile gemini --read ~/.gemini -- cat ~/.gemini/settings.json
    said guard
}

@test "state alone still shows nothing, and the copy keys check their values" {
    write ~/.agent/file text
    same "$(box --state ~/.agent -- ls ~/.agent)" ''
    same "$(box --state ~/.agent --copy-all ~/.agent -- ls ~/.agent)" file
    write ~/.agent/large/inner/private text
    (cd ~/.agent/large/inner && seq 300 | xargs touch)
    same "$(box --state ~/.agent --copy-all ~/.agent --copy-except file --copy-except 'l*/inner/pr*' -- \
        find ~/.agent -name file -o -name private -o -name 300)" ~/.agent/large/inner/300
    run -125 box --copy-all ~/.agent -- true
    said 'there is no --state'
    run -125 box --copy-except ~/.agent/file -- true
    said 'relative to the folder'
}
