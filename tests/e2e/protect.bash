# shellcheck shell=bash
# A repository whose branches differ in protected files.

commit() { git add -A && git commit -qm change; }

# Makes the branches main and other, and stays on main. Its arguments go to `git init`.
two_branches() {
    git config --global user.name Tester
    git config --global user.email tester@example.test
    git init -q -b main "$@"
    write README first
    commit
    write .claude/settings.json main
    write .claude/commands/main.md main
    write .mcp.json main
    write .husky/pre-commit ': main'
    write .husky/_/.gitignore '*'
    write .husky/_/pre-commit '#!/bin/sh' 'sh .husky/pre-commit'
    chmod +x .husky/_/pre-commit
    git config core.hooksPath .husky/_
    commit
    git switch -qc other
    git rm -qr .claude/commands
    write .claude/hooks/other.sh other
    chmod +x .claude/hooks/other.sh
    ln -s settings.json .claude/link
    write .claude/settings.json other
    write .mcp.json other
    write .husky/pre-commit ': other'
    commit
    git switch -q main
}

# Runs a script under the profile for Claude Code. Options may follow the script.
agent() { box --profile claude --snapshot off "${@:2}" -- sh -ec "$1"; }

# Prints how each protected file had changed in the latest run, and what became of it.
reviews() {
    records '.kind == "protect"' "(.path | ltrimstr(\"$PWD/\")), .change, .outcome" | sort
}

saved() { cat ~/.local/state/sbx-net/saved/*/protect/"$1"; }

is_clean() { same "$(git status --porcelain)" ''; }
