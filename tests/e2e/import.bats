#!/usr/bin/env bats
# `import` keeps the meaning of paths and patterns, and names what it leaves out.
# shellcheck disable=SC2016,SC2088
load common

# Imports the JSON, and leaves the lines in $CONFIG and the notes in ~/notes.
import() {
    write "${2:-$HOME/settings.json}" "$1"
    sbx-net import --json "${2:-$HOME/settings.json}" >~/result
    jq -r .config ~/result >"$CONFIG"
    jq -r '.not_carried_over[]' ~/result >~/notes
}

imported() { same "$(grep ' = ' "$CONFIG")" "$(printf '%s\n' "$@")"; }
noted() { same "$(sed 's/: .*//' ~/notes)" "$(printf '%s\n' "$@")"; }

@test "the sandbox's patterns stay anchored as they are there" {
    import '{"filesystem": {"denyRead": ["**/.env*", "*.pem", "keys/**.key", "~/a/*/", "!b", "c\\*", "s*/**"],
        "denyWrite": ["//srv/*.conf", "app/[id]/**"]}}'
    imported 'hide = **/.env*' 'hide = ./*.pem' 'hide = keys/**/*.key' 'hide = ~/a/*/' 'hide = ./!b' \
        'hide = ./c\\*' 'hide = ./s*' 'readonly = /srv/*.conf' 'readonly = app/[id]'
    noted
    for name in a/.env.local a.pem a/b.pem keys/a/b.key; do write "$name" text; done
    same "$(box -- sh -c 'grep -rls text .; true')" ./a/b.pem
}

@test "Read and Edit rules and additionalDirectories are carried over" {
    mkdir ~/docs ~/out
    import '{"permissions": {"deny": ["Read(.env)", "Read(./top)", "Read(secrets/**)", "Read(//srv/key)",
        "Read(~/*.pdf)", "Edit(/src/**/*.ts)", "Edit(a (1)/b)"], "allow": ["Edit(~/out/**)", "Bash(ls)"],
        "additionalDirectories": ["../docs/"]}}'
    imported 'hide = **/.env' 'hide = ./top' 'hide = **/secrets' 'hide = /srv/key' 'hide = ~/*.pdf' \
        'readonly = ./src/**/*.ts' 'readonly = "a (1)/b"' 'write = ~/out' 'write = ../docs'
    noted
    write a/.env text
    box -- sh -c 'touch ~/docs/a ~/out/a && exits 1 cat a/.env'
}

@test "in the user's own settings, relative paths start at ~/.claude" {
    import '{"sandbox": {"filesystem": {"denyRead": ["./a"], "allowWrite": ["."]}},
        "permissions": {"deny": ["Read(/b)", "Read(./c)"]}}' ~/.claude/settings.json
    imported 'hide = ${CLAUDE_CONFIG_DIR:-~/.claude}/a' 'hide = ./a' 'hide = ${CLAUDE_CONFIG_DIR:-~/.claude}/b' \
        'hide = ./b' 'hide = ./c'
    noted 'filesystem.allowWrite .'
    box -- true
}

@test "import grants nothing that the source does not" {
    import '{"network": {"allowUnixSockets": ["/var/run/docker.sock"]},
        "filesystem": {"allowWrite": ["./a/b", "c.lock", "d"], "denyWrite": ["a", "*.lock"]}}'
    imported 'readonly = a' 'readonly = ./*.lock' 'write = d'
    noted 'network.allowUnixSockets /var/run/docker.sock' 'filesystem.allowWrite ./a/b' 'filesystem.allowWrite c.lock'
    grep -q 'only on macOS' ~/notes
}

@test "nothing that bears on the sandbox is dropped without a word" {
    import '{"model": "x", "env": {"A": "b"}, "sandbox": {"credentials": {"files": [{"path": "a"}]},
        "filesystem": {"denyRead": ["/**/*.pem", "a**b", "[!a]", 1], "denyWrite": "a", "allowRead": ["*.txt"]}},
        "permissions": {"deny": ["Read(!a)", "Read", "Bash(curl *)"], "allow": ["Read(~/.ssh/**)"],
        "ask": ["Edit(a)"], "blockReadsOutsideWorkingDirectories": true}}'
    imported
    noted 'filesystem.denyRead '{'/**/*.pem','a**b','[!a]'} filesystem.deny{Read,Write} \
        'permissions.deny '{'Read(!a)',Read,'Bash(curl *)'} 'filesystem.allowRead *.txt' \
        'permissions.allow Read(~/.ssh/**)' 'permissions.ask Edit(a)' credentials.files env \
        permissions.blockReadsOutsideWorkingDirectories
}
