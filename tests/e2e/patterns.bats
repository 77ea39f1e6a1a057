#!/usr/bin/env bats
# Patterns in `hide` and `readonly`.
# shellcheck disable=SC2016,SC2030,SC2031,SC2088
# passes: abi-2
load common

files() {
    for name; do write "$name" text; done
}

# Prints those of the files that a sandbox with the options after -- can read, or append to.
readable() { probe 'grep -qs text "$f"' "$@"; }
writable() { probe '(echo >>"$f") 2>/dev/null' "$@"; }
probe() {
    local test=$1 names=()
    shift
    while [[ $1 != -- ]]; do
        names+=("$1")
        shift
    done
    box --quiet "${@:2}" -- sh -c 'for f; do '"$test"' && printf "%s " "$f"; done; echo end' - "${names[@]}"
}

# Runs a command where /etc/sbx-net/policy.ini is ~/policy.ini, and belongs to root.
with_policy() {
    mkdir -p ~/etc/sbx-net
    cp ~/policy.ini /etc/passwd ~/etc
    mv ~/etc/policy.ini ~/etc/sbx-net
    unshare -Urm sh -ec 'mount --bind ~/etc /etc; exec "$@"' - "$@"
}

@test "a pattern hides or locks what it matches, at any depth" {
    all=(.env a/b/.env.local a/env a.pem a/b.pem)
    files "${all[@]}"
    same "$(readable "${all[@]}" --)" "${all[*]} end"
    same "$(readable "${all[@]}" -- --hide '**/.env*')" 'a/env a.pem a/b.pem end'
    same "$(readable "${all[@]}" -- --hide '*.pem' --hide '.env?*')" '.env a/env end'
    same "$(readable a.pem a/b.pem -- --hide './*.pem')" 'a/b.pem end'
    same "$(readable a.pem a/b.pem -- --hide a.pem --hide b.pem)" 'a/b.pem end'
    same "$(writable "${all[@]}" -- --readonly '*.pem')" '.env a/b/.env.local a/env end'
    box --hide 'a/*/.env*' -- sh -c 'exits 1 mv a moved && exits 1 mv a/b a/c && exits 1 rm a/b/.env.local && touch a/b/new'
}

@test "a trailing slash matches folders, and a trailing ** covers the folder itself" {
    files key1/a key2 locked/a
    same "$(readable key1/a key2 -- --hide 'key?/')" 'key2 end'
    same "$(writable locked/a locked/new key2 -- --readonly 'locked/**')" 'key2 end'
    same "$(writable key2 -- --readonly '~/**')" end
}

@test "a pattern starts at the workspace, the project file's folder, the home or the root" {
    git init -q
    files top.key sub/a.key ~/keys/a.key ~/keys/b.txt
    same "$(cd ~/keys && readable top.key sub/a.key -- --workspace ~/project --hide 'sub/*.key')" 'top.key end'
    for start in '~' "$HOME" '${HOME}'; do
        same "$(readable ~/keys/* -- --hide "$start/k*/*.key")" "$HOME/keys/b.txt end"
    done
    write .sbx-net.ini '[filesystem]' 'hide = ./*.key'
    sbx-net trust --yes
    cd sub
    same "$(readable ../top.key a.key --)" 'a.key end'
}

@test "wildcard characters in the workspace's and the home's own path are literal" {
    export HOME=$HOME/'h[o]*\me'
    files ~/'p[1]?/a.key' ~/keys/b.key ~/p1x/a.key
    cd ~/'p[1]?'
    write ~/.config/sbx-net/config.ini '[filesystem]' 'hide = *.key' 'hide = ~/keys/*.key'
    same "$(readable a.key ../keys/b.key ../p1x/a.key --)" '../p1x/a.key end'
}

@test "a file whose name has wildcard characters can be named, escaped or not" {
    all=('app/[id]/secret.ts' 'a*b' axb '!x' 'c\d*')
    files "${all[@]}"
    write "$CONFIG" '[filesystem]' 'hide = app/[id]/secret.ts' 'hide = !x' 'hide = c\d*'
    same "$(readable "${all[@]}" -- 2>&1)" 'a*b axb end'
    same "$(readable "${all[@]}" -- --hide 'a\*b' 2>&1)" 'axb end'
    same "$(writable 'a*b' -- --readonly 'a*b')" end
    rm "$CONFIG"
    same "$(readable "${all[0]}" -- --hide 'app/[id]/*.ts')" end
}

@test "a file that is named like the pattern does not switch it off" {
    files '*.pem' a.pem
    same "$(readable '*.pem' a.pem -- --hide '*.pem')" end
}

@test "a ! takes back only earlier patterns from the same source" {
    all=(.env .env.example a/.env.example)
    files "${all[@]}" ~/.ssh/id
    same "$(readable "${all[@]}" -- --hide '.env*' --hide '!.env.example' 2>&1)" '.env.example a/.env.example end'
    same "$(readable "${all[@]}" -- --hide '.env*' --hide '!.env.example' --hide 'a/.e*')" '.env.example end'
    same "$(readable "${all[@]}" -- --hide '.env*' --hide '!a/**')" 'a/.env.example end'
    same "$(readable ~/.ssh/id .env -- --hide .env --hide '~/.ssh/*' --hide '!~/.ssh/id' --hide '!.env')" end
    write "$CONFIG" '[filesystem]' 'hide = .env*'
    same "$(readable "${all[@]}" -- --hide '*.example' --hide '!.env*')" end
    run -125 box --hide '!.env.example' -- true
    said 'use --read PATH'
}

@test "--read or --write of a match lifts it, but not from an earlier layer" {
    files .env .env.example
    same "$(readable .env .env.example -- --hide '.env*' --read .env.example)" '.env.example end'
    same "$(writable .env .env.example -- --readonly '.env*' --write .env.example)" '.env.example end'
    write "$CONFIG" '[filesystem]' 'read = .env'
    same "$(readable .env -- --hide '.env*')" end
}

@test "the administrator's pattern cannot be lifted" {
    files a/b.key a/c.txt
    write ~/policy.ini '[filesystem]' 'hide = *.key'
    for options in '' '--hide=*.key --hide=!*.key' '--hide=a* --read=a'; do
        read -ra words <<<"$options"
        with_policy sbx-net run "${words[@]}" -- sh -c 'grep -q text a/c.txt && exits 1 cat a/b.key'
    done
    run -125 with_policy sbx-net run --read a/b.key -- true
    said /etc/sbx-net/policy.ini:2
    run -1 with_policy sbx-net explain --json --path a/b.key
    same "$(jq -c '[.pattern, .suggestion]' <<<"$output")" '["*.key",null]'
}

@test "links are not followed, and one that leaves its target open is named" {
    files .env plain ~/outside/.env
    ln -s /usr .env.system
    ln -s ~/outside folder
    ln -s . loop
    ln -s .env.circle .env.circle
    run -0 readable .env ~/outside/.env -- --hide '.env*'
    same "${lines[-1]}" "$HOME/outside/.env end"
    said "matches the symlink $PWD/.env.system"
    rm .env.system
    ln -s .env .env.alias
    same "$(readable .env.alias -- --hide '.env*' 2>&1)" end
    ln -s ~/outside/.env a.lock
    box --readonly '*.lock' -- sh -c 'exits 1 rm a.lock && exits 1 tee -a a.lock'
    run -125 box --hide 'folder/.e*' -- true
    said 'an earlier run may have planted it'
}

@test "a link before the first wildcard cannot be pointed elsewhere" {
    files real/a.key
    ln -s real keys
    box --hide 'keys/*.key' -- sh -c 'exits 1 cat real/a.key && exits 1 rm keys'
}

@test "a folder that cannot be searched is covered whole" {
    files a/b/.env
    for mode in 000 100 400; do
        for pattern in '.env*' 'a/b/.env*'; do
            chmod "$mode" a
            run -0 box --hide "$pattern" -- sh -c 'chmod 700 a; exits 1 cat a/b/.env'
            [[ $pattern == a/* ]] || said "$PWD/a cannot be searched"
            box --readonly "$pattern" -- sh -c 'chmod 700 a; ! echo >>a/b/.env'
        done
    done
    write "$CONFIG" '[filesystem]' 'readonly = a/b/.env'
    box -- sh -c 'chmod 700 a && grep -q text a/b/.env && ! echo >>a/b/.env'
}

@test "a match inside a hidden folder stays hidden, and the run goes on" {
    files secrets/deep/a.pem other
    start_box --hide 'sec*' --readonly '*.pem' --hide 'other*'
    run -1 inside 'cat secrets/deep/a.pem'
    write new text
    mv new other
    eventually inside 'exits 1 cat other'
    stop_box
}

@test "too many matches, or too deep a tree, stop the run" {
    mkdir many
    (cd many && seq -f %g.pem 5999 | xargs touch)
    box --hide '*.pem' -- sh -c 'exits 1 cat many/5999.pem'
    touch a.pem
    run -125 box --hide '*.pem' -- true
    said 'are more than 6000'
    box --hide '*.pem' --hide '!many/**' -- sh -c 'exits 1 cat a.pem'
    mkdir -p "$(printf 'd/%.0s' {1..256})"
    run -125 box --hide '*.key' -- true
    said 'more than 256 deep'
    box --hide './*.pem' -- true
}

@test "an option that matches nothing says so, and a file's line does not" {
    run -0 box --hide '*.pem' -- true
    said "nothing matches $PWD/**/*.pem"
    run -125 box --readonly '*.pem' -- true
    said 'nothing matches'
    write "$CONFIG" '[filesystem]' 'hide = *.pem' 'readonly = *.lock'
    same "$(box -- true 2>&1)" ''
    run -125 box --hide '*/../a' -- true
    said 'after a wildcard'
}

@test "other keys say that they take no pattern" {
    mkdir ~/out1 ~/'real*'
    for key in read write socket cache copy; do
        run -125 box "--$key" '~/out*' -- true
        said 'only hide, readonly and protect take patterns'
    done
    write "$CONFIG" '[filesystem]' 'write = ~/out*' 'write = ~/real*'
    run -0 box -- touch ~/'real*/a'
    same "${#lines[@]}" 1
    said "$CONFIG:2: write"
}

@test "status and explain name the pattern" {
    files a/.env
    write "$CONFIG" '[filesystem]' 'hide = .env*' 'readonly = *.lock'
    sbx-net status | grep -F "$PWD/**/.env*"
    same "$(sbx-net status --json | jq -r '.settings[] | select(.key == "readonly").pattern')" "$PWD/**/*.lock"
    run -1 sbx-net explain --path a/.env
    said "is hidden: hide = .env* ($CONFIG:2) matches $PWD/a/.env"
    run -0 sbx-net explain --path b/new.lock
    said "is writable: it is in the workspace; readonly = *.lock ($CONFIG:3) will cover it"
    same "$(sbx-net explain --json --path b/.env | jq -r .pattern)" '.env*'
    sbx-net doctor --readonly '.env*'
}

@test "Podman is told to cover each match, and to mount nothing inside a hidden folder" {
    files a/.env b.pem secrets/c.pem
    write ~/bin/podman '#!/bin/sh' '[ "$1" != create ] || printf "%s\n" "$@" >~/arguments' 'exit 1'
    chmod +x ~/bin/podman
    PATH=~/bin:$PATH run -125 sbx-net run --backend podman --image none --hide '.env*' --hide 'sec*' --readonly '*.pem' -- true
    grep -F -- "/mask-file:$PWD/a/.env:ro" ~/arguments
    grep -Fx -- "--volume=$PWD/b.pem:$PWD/b.pem:ro" ~/arguments
    same "$(grep secrets ~/arguments | grep -o 'mask-.*')" "mask-folder:$PWD/secrets:ro,Z"
    same "$(grep -c secrets ~/arguments)" 1
}

@test "the administrator's hide keeps a device out" {
    write ~/policy.ini '[filesystem]' 'hide = /dev/nvidia0'
    run -125 with_policy sbx-net run --device /dev/nvidia0 -- true
    said 'your administrator hides'
    with_policy sbx-net run --gpu -- sh -ec 'test -c /dev/kfd; test ! -e /dev/nvidia0'
}

@test "the administrator's hide holds inside a grant that lifts the user's" {
    files a/open/b.key a/open/c.txt a/open/closed/d.txt
    write ~/policy.ini '[filesystem]' 'hide = *.key' 'hide = a/open/closed'
    for key in read write; do
        run -0 with_policy sbx-net run --hide a --$key a/open -- find a -type f -readable -o ! -readable -prune -false
        same "$output" a/open/c.txt
        run -125 with_policy sbx-net run --hide a/open/closed --$key a/open/closed/d.txt -- true
        said 'your administrator hides'
    done
}
