#!/usr/bin/env bats
# What a command can read under --strict.
# shellcheck disable=SC2030,SC2031 # Each test sets a PATH of its own.
load common

program() { # PATH [LINE]
    write "$1" '#!/bin/sh' "${2-echo ran}"
    chmod +x "$1"
}

# Prints those of the files that the command can read. Options for the run come before a --.
readable() {
    local options=()
    while [[ $1 != -- ]]; do options+=("$1") && shift; done
    box "${options[@]}" -- sh -c 'for file; do if cat "$file" >/dev/null 2>&1; then echo "$file"; fi; done' "$@" | xargs
}

@test "other projects and documents cannot be read, and explain and status say why" {
    elsewhere=$(mktemp -d /mnt/homes/XXXXXX)
    files=(~/Documents/plan ~/other/main.c ~/go/src/app/main.go ~/.local/share/notes/one ~/.unknown "$elsewhere/file")
    for file in "${files[@]}"; do write "$file" private; done
    same "$(readable -- "${files[@]}")" "${files[*]}"
    same "$(readable --strict -- "${files[@]}")" ''
    same "$(readable --strict --read ~/other -- "${files[@]}")" ~/other/main.c
    for file in "${files[@]}"; do
        run -1 sbx-net explain --strict --path "$file"
        said 'read-scope = toolchains (@strict)'
        said "--read $file"
    done
    same "$(sbx-net status --strict | grep ^read-scope | xargs)" 'read-scope toolchains @strict'
}

@test "toolchains in the home folder work, without their credentials" {
    program ~/.nvm/versions/node/v1/bin/one 'cat ~/.nvm/alias/default'
    write ~/.nvm/alias/default nvm
    program ~/.cargo/bin/two 'cat ~/.rustup/settings.toml'
    write ~/.rustup/settings.toml rustup
    program ~/.local/share/tool/env/bin/three 'cat ~/.local/share/tool/env/lib/word'
    write ~/.local/share/tool/env/lib/word venv
    touch ~/.local/share/tool/env/pyvenv.cfg
    program ~/.claude/local/four 'echo agent'
    mkdir ~/.local/bin
    ln -s ../share/tool/env/bin/three ~/.claude/local/four ~/.local/bin
    program ~/tools/java/bin/five 'cat ~/tools/java/release'
    write ~/tools/java/release jdk
    write ~/tools/java/lib/jvm.cfg
    ln -s java ~/tools/current
    program ~/hooks/pre-commit 'echo hook >&2'
    write ~/dotfiles/gitconfig '[include]' 'path = ~/dotfiles/more'
    write ~/dotfiles/more '[core]' 'hooksPath = ~/hooks' '[user]' name=tester email=tester@good.test
    ln -s dotfiles/gitconfig ~/.gitconfig
    git init -q
    PATH=~/.nvm/versions/node/v1/bin:~/.cargo/bin:~/.local/bin:~/tools/current/bin:$PATH
    run -0 box --strict -- sh -ec 'one; two; three; four; five; git commit -q --allow-empty -m first'
    same "$(xargs <<<"$output")" 'nvm rustup venv agent jdk hook'
    run sbx-net explain --strict --path ~/tools/java/release
    said read-only

    files=(~/.cargo/credentials.toml ~/.claude/history.jsonl ~/dotfiles/notes ~/tools/notes)
    for file in "${files[@]}"; do write "$file" private; done
    program ~/.ssh/bin/key
    PATH=~/.ssh/bin:$PATH
    same "$(readable --strict --hide ~/.nvm -- "${files[@]}" ~/.ssh/bin/key ~/.nvm/versions/node/v1/bin/one ~/.cargo/bin/two)" \
        ~/.cargo/bin/two
}

@test "an entry of PATH opens its programs, and not the project around them" {
    for file in ~/{a,b,c,d}/{main.c,lib/main.c} ~/notes ~/c/.venv/pyvenv.cfg ~/d/node_modules/tool/data; do write "$file"; done
    programs=(~/a/bin/one ~/b/two ~/c/.venv/bin/three ~/d/node_modules/tool/four ~/five)
    for file in "${programs[@]}"; do program "$file"; done
    mkdir ~/d/node_modules/.bin
    ln -s ../tool/four ~/notes ~/d/node_modules/.bin
    PATH=~/a/bin:~/b:~/c/.venv/bin:~/d/node_modules/.bin:~:$PATH
    run -0 box --strict -- sh -ec 'one; two; three; four; five'
    same "$(xargs <<<"$output")" 'ran ran ran ran ran'
    same "$(JAVA_HOME=~ readable --strict -- ~/{a,b,c,d}/{main.c,lib/main.c} ~/notes ~/d/node_modules/tool/data)" \
        ~/d/node_modules/tool/data
}

@test "neither a run nor a project's file widens the scope, and an option does" {
    program ~/other/bin/tool
    write ~/other/notes private
    write gitconfig '[core]' 'excludesFile = ~/other/notes'
    ln -s project/gitconfig ~/.gitconfig
    PATH=$PWD/bin:$PATH
    box --strict -- ln -s ~/other/bin bin
    files=(~/other/bin/tool ~/other/notes)
    same "$(readable --strict -- "${files[@]}")" ''

    write .sbx-net.ini '[filesystem]' 'read-scope = broad' 'read = ~/other' 'write = ~/other/bin' 'copy = ~/other/notes'
    sbx-net trust --yes
    same "$(readable --profile codex -- "${files[@]}" ~/.codex/notes)" "${files[*]} $HOME/.codex/notes"
    same "$(readable --profile codex --strict -- "${files[@]}" ~/.codex/notes 2>errors)" ''
    grep -q 'to open it, add --read' errors
    same "$(readable --strict --read-scope broad -- "${files[@]}")" "${files[*]}"

    write ~/.nvm/nvm.sh
    same "$(readable --strict -- ~/.nvm/nvm.sh)" ~/.nvm/nvm.sh
    write "$CONFIG" '[filesystem]' 'read-scope = restricted'
    same "$(readable --strict -- ~/.nvm/nvm.sh)" ''
}

@test "an agent keeps its login and hooks, and sees nothing of its runs in other projects" {
    mkdir ~/other
    program ~/scripts/guard
    write ~/scripts/notes private
    write ~/.claude/settings.json '{"hooks": {"Stop": [{"hooks": [{"command": "sh \"$HOME\"/scripts/guard"}]}]}}'
    write ~/.claude.json "{\"projects\": {\"$PWD\": {\"own\": 1}, \"$HOME/other\": {\"private\": 1}}}"
    agent() { box --profile claude --snapshot off "${@:2}" -- sh -ec "$1"; }
    agent 'cd ~/.claude; echo private >history.jsonl; echo login >.credentials.json' --workspace ~/other
    agent 'echo private >~/.claude/plan' --workspace ~/other --strict
    look='cd ~/.claude; grep -rls private . ~/scripts | sort; cat .credentials.json; ~/scripts/guard; grep -o own .claude.json'
    same "$(agent "$look; touch projects/kept" | xargs)" "./.claude.json ./history.jsonl $HOME/scripts/notes login ran own"
    same "$(agent "$look; ls projects; echo refreshed >.credentials.json" --strict | xargs)" 'login ran own kept'
    same "$(agent 'cat ~/.claude/.credentials.json' --strict)" refreshed
}
