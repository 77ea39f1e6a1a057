#!/usr/bin/env bats
# `sbx-net diff`.
# shellcheck disable=SC2016
load common
load screen

change() { box --quiet --snapshot on "${@:2}" -- bash -ec "$1"; }

repository() {
    git config --global user.name Tester
    git config --global user.email tester@example.test
    git init -q -b main "$@"
    write file one
    git add -A
    git commit -qm first
}

# Prints the events of git folders, with "ID" for each object id.
events() { sbx-net diff --json | jq -r '.git[] | .path + ": " + .events[].text' | sed -E 's/\b[0-9a-f]{7}\b/ID/g'; }

# Fails if the input has a control character other than a tab or a line ending, or a bidi override.
is_harmless() {
    python3 -c 'import re, sys
text = sys.stdin.buffer.read().decode()
sys.exit(not text or bool(re.search("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]|\r(?!\n)", text)))'
}

@test "random changes are printed as git prints them, and the patch applies" {
    for case in 1:sha1 2:sha256 3:sha1; do
        mkdir ~/"${case%:*}" && cd ~/"${case%:*}"
        python3 "$PYTHONPATH/diff_random.py" "$case" make
        repository --object-format="${case#*:}"
        change "python3 - $case change" <"$PYTHONPATH/diff_random.py"
        git add -A
        for option in --patch --stat --name-status; do
            git diff --cached -M100% $option >~/expected
            sbx-net diff ${option#--patch} >~/actual
            diff -a ~/expected ~/actual
        done
        (($(wc -l <~/actual) > 80))
        tree=$(git write-tree)
        git reset -q --hard
        sbx-net diff --binary | git apply --index --whitespace=nowarn
        same "$(git write-tree)" "$tree"
    done
}

@test "a run and paths can be chosen, and bad usage is refused" {
    run -2 sbx-net diff
    change 'mkdir a b; echo 1 >a/x; echo 2 >b/y'
    first=$(sbx-net diff --json | jq -r .run)
    change 'rm a/x; echo 3 >a/z'
    same "$(sbx-net diff --name-status | xargs)" 'D a/x A a/z'
    same "$(sbx-net diff --name-status "$first" -- b | xargs)" 'A b/y'
    run -2 sbx-net diff a b
    run -2 sbx-net diff no-such-run
    run -2 sbx-net diff -- /etc
    run -2 sbx-net diff --stat --json
}

@test "what git cannot express, and what was skipped, is said" {
    write secret a
    write node_modules/x/y a
    change 'chmod 600 secret; mkdir empty; mkfifo pipe; echo b >node_modules/x/y; echo c >"$(printf "n\377")"'
    run -0 --separate-stderr sbx-net diff
    said $'# empty: folder created\n# pipe: fifo created\n# secret: mode changed from 0644 to 0600\ndiff --git'
    same "${stderr-}" 'sbx-net: not in the snapshots: node_modules (rebuildable)'
    git apply --stat <<<"$output"
    sbx-net diff --stat | grep -qx ' not in the snapshots: node_modules (rebuildable)'
    same "$(sbx-net diff --json | jq -c '.state, .skipped, .files[1]')" '"ended"
[{"path":"node_modules","reason":"rebuildable"}]
{"path":"n\\xff","path_escaped":true,"status":"added","old":null,"new":{"type":"file","mode":"0644","size":2},"insertions":1,"deletions":0}'
}

@test "no escape sequence gets through, and only --binary applies such a file" {
    repository
    change 'bad=$(printf "\e]2;x\a\xc2\x9b2J\xe2\x80\xae\x9b\rhidden"); echo "$bad" >"$bad"; git add -A; git commit -qm "$bad"
        git branch "$(printf "b\xc2\x9b\xe2\x80\xae")"; mkdir -p "$bad.d/node_modules"; touch ".git/$bad"'
    fails is_harmless < <(cat ./*hidden)
    for option in '' --stat --name-status --json --binary; do
        sbx-net diff $option 2>&1 | is_harmless
    done
    sbx-net diff | grep -qxF '+\x1b]2;x\x07\xc2\x9b2J\xe2\x80\xae\x9b\x0dhidden'
    git reset -q --hard HEAD~
    run -128 git apply <(sbx-net diff)
    said "patch fragment without header"
    sbx-net diff --binary | git apply
    same "$(cat ./*hidden)" "$(git cat-file -p "$(git ls-tree --object-only ORIG_HEAD | head -n 1)")"
}

@test "a git folder is shown as what happened, even once it is gone" {
    repository
    git branch old
    git tag v1
    echo two >file && git stash -qm mine
    change 'touch file; git status'
    same "$(events)" ''
    change 'git switch -qc new; echo three >file; git commit -qam "the subject"; git branch -qD old; git tag -f v1
        git stash drop -q; echo four >file; git stash -qm theirs; git pack-refs --all
        git worktree add -q --detach tree; echo data >.git/hidden; git init -q inner'
    run -0 events
    for event in 'HEAD switched from main to new' 'commit ID made: the subject' 'stash ID dropped: On main: mine' \
        'stash ID added: On new: theirs' 'branch old deleted, was ID' 'branch new created at ID' 'tag v1 moved from ID to ID' \
        'index changed' 'worktrees/tree: worktree created'; do
        said ".git: $event"
    done
    said 'inner/.git: repository created'
    grep -qE '^\.git: [0-9]+ other files changed: .*hidden' <<<"$output"
    [[ $output != *'branch main'* ]]
    rm -rf .git
    same "$(events)" "$output"
}

@test "config, hooks, a submodule's folder and a removed repository are events, and a flood hides none" {
    repository
    git clone -q --bare . .git/modules/lib/sub
    start_box --snapshot on
    git config user.name Other
    write .git/hooks/pre-commit true
    git -C .git/modules/lib/sub branch extra
    seq -f 'create refs/tags/t%g HEAD' 205 | git update-ref --stdin
    stop_box
    run -0 events
    for event in 'config changed' 'hook pre-commit created' 'modules/lib/sub: branch extra created at ID' '5 more tag events'; do
        said ".git: $event"
    done
    start_box --snapshot on
    mv .git ~/away
    run -0 events
    said $'.git: repository removed\n.git: branch main deleted, was ID'
}

@test "the repository's drivers, filters and hooks do not run" {
    repository
    change 'echo two >file; echo "* diff=x filter=x" >.gitattributes'
    write ~/plant '#!/bin/sh' 'echo "$0" >>~/ran'
    chmod +x ~/plant
    for key in diff.x.textconv diff.external filter.x.clean core.fsmonitor core.pager; do git config $key ~/plant; done
    cp ~/plant .git/hooks/post-index-change
    for option in '' --stat --json; do sbx-net diff $option | grep -q file; done
    test ! -e ~/ran
    git diff
    test -s ~/ran
}

@test "a live run and a killed one are shown so far, and that is said" {
    start_box --snapshot on
    inside 'echo new >file'
    run -0 sbx-net diff
    said +new
    said 'is still live'
    kill -KILL "$BOX"
    eventually sh -c 'sbx-net diff --json | jq -e ".state == \"killed\""'
    run -0 sbx-net diff
    said +new
    said 'later edits cannot be told'
}

@test "a file with too many lines or bytes is shown as binary" {
    change 'yes | head -n 1000001 >lines; truncate -s 65M bytes; yes | head -n 1000000 >fits'
    same "$(sbx-net diff --json | jq -c '[.files[] | .too_large // .insertions]')" '[true,1000000,true]'
    run -0 sbx-net diff -- lines bytes
    said 'Binary files /dev/null and b/lines differ'
    said 'are shown as binary: 2'
}

@test "a terminal gets colour and a pager, but no pager from the workspace" {
    write ~/pager '#!/bin/sh' 'touch ~/paged; cat'
    chmod +x ~/pager
    change 'seq 100000 >numbers; echo new >a'
    mkdir bin
    cp ~/pager bin/less
    open_terminal
    type_line 'unset PAGER; PATH=$PWD/bin:$PATH sbx-net diff; echo "status $?"'
    eventually last_line_is :
    term capture-pane -pe | grep -qF $'\e[32m+new'
    press q
    shows 'status 0'
    type_line 'clear; PAGER=bin/less sbx-net diff -- a'
    shows 'No pager is used'
    shows '^\+new'
    test ! -e ~/paged
    type_line 'PAGER=~/pager sbx-net diff -- a'
    eventually test -e ~/paged
}
