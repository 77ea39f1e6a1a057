#!/usr/bin/env bats
# passes: abi-2
# The most specific of hide, read, write, readonly and the workspace wins.
load common

@test "runs and explain agree with a model, for random nested paths" {
    python3 /mnt/tests/e2e/nested_paths.py "${MAX_ABI:-1}" "${CASES:-20}" ${MAX_ABI:+--max-landlock-abi "$MAX_ABI"}
}

@test "a workspace in a readable folder in a hidden one works, with its repository" {
    write ~/src/other/file other
    write ~/src/team/notes notes
    write ~/src/team/app/file app
    git init -q ~/src/team
    cd ~/src/team/app
    run -0 box -- cat ~/src/other/file
    run -0 box --hide ~/src --read ~/src/team -- sh -ec \
        'ls ~/src; cat ../notes; echo new >file; exits 1 touch ../notes 2>/dev/null; git add file'
    same "$output $(<file) $(git ls-files)" $'team\nnotes new file'
    run -0 box --hide ~/src -- ls -A ~/src/team
    same "$output" app
    run -0 box --hide ~ -- cat file
    same "$output" new
}

@test "explain names the most specific line" {
    write a/b/c/file text
    run sbx-net explain --hide a --read a/b --hide a/b/c --path a/b/c/file
    said "hide = $PWD/a/b/c "
    run sbx-net explain --hide a --read a/b --path a/b/c/file
    said "read = $PWD/a/b "
}

@test "a pattern still applies inside a grant in one of its matches" {
    write secret1/open/file open
    write secret1/open/secret2 closed
    run -0 box --hide 'secret*' --read secret1/open -- sh -c 'cat secret1/open/* 2>/dev/null; true'
    same "$output" open
}

@test "a partly shown folder cannot be moved, and is hidden again if the host replaces it" {
    write a/keys/key closed
    write a/keys/open/file open
    start_box --hide a/keys --read a/keys/open
    inside 'cat a/keys/open/file'
    run -1 inside 'mv a b'
    run -1 inside 'mv a/keys a/moved'
    run -1 inside 'touch a/keys/new'
    mv a/keys a/old
    write a/keys/key closed
    eventually logged '.event == "remount" and .outcome == "restored"'
    run -1 inside 'cat a/keys/key'
    stop_box
}

@test "a link that a run could plant shows no part of a hidden folder" {
    write keys/open/file open
    ln -s keys/open docs
    run -125 box --hide keys --read docs -- true
    said 'which is hidden'
    box --hide keys --read keys/open -- cat docs/file
}

@test "a workspace lifts neither itself nor a default, and nothing makes our folders writable" {
    run -125 box --hide . -- true
    said 'which is hidden'
    mkdir -p ~/.ssh/work ~/.local/state/sbx-net/work
    write ~/.ssh/key closed
    run -125 box --workspace ~/.ssh/work -- true
    said 'which is hidden'
    box --workspace ~/.ssh/work --read ~/.ssh/work -- sh -ec 'touch new; test ! -e ../key'
    run -125 box --hide ~/.local --write ~/.local/state/sbx-net/work -- true
    said "sbx-net's state"
    write "$CONFIG" '# private'
    write ~/.config/open open
    box --hide ~ --read ~/.config -- sh -ec 'cat ~/.config/open; test ! -e ~/.config/sbx-net'
}
