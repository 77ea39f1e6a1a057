#!/usr/bin/env bats
# passes: abi-2
# git never silently reverts a tracked file that the sandbox cannot write.
load common

branch() { # NAME SCRIPT
    git switch -qc "$1" main
    sh -ec "$2"
    git add -A
    git commit -qm "$1"
}

# The branches `edit`, `new` and `gone` change the folder `conf`. `harmless` and `work` do not.
repository() { # [INIT OPTION...]
    write ~/.gitconfig '[user]' name=tester email=tester@good.test '[alias]' co=checkout
    git init -q -b main "$@"
    write conf/settings old
    write conf/other other
    write app/code old
    git add -A
    git commit -qm first
    branch edit 'echo new >conf/settings; echo edit >app/edit'
    branch new 'mkdir conf/deep; echo new >conf/deep/file; echo new >app/new'
    branch gone 'rm conf/other; echo gone >app/gone'
    branch harmless 'echo harmless >app/harmless'
    branch work 'echo work >app/work'
    git remote add origin "$PWD"
}

state() {
    git rev-parse HEAD --symbolic-full-name HEAD
    git ls-files -sv
    git status --porcelain
    find "$(git rev-parse --git-dir)" -maxdepth 1 \( -name 'sbx-*' -o -name 'MERGE_*' -o -name 'rebase-*' -o -name '*.lock' \)
}

unmarked() {
    same "$(git ls-files -v | grep -v '^H')" ''
    git fsck --no-dangling --no-progress
}

refuses_changes() { # CAUSE OPTION...
    before=$(state)
    for target in edit new gone; do
        for command in switch checkout co 'switch -c x' 'checkout -f' merge rebase 'reset --hard' cherry-pick \
            'pull --no-rebase origin' 'pull --rebase origin'; do
            echo "git $command $target"
            run -1 box "${@:2}" -- sh -c "git $command $target"
            said "$1"
            same "$(state)" "$before"
        done
    done
}

allows_the_rest() { # OPTION...
    start=$(git rev-parse HEAD)
    for command in 'switch -q' 'checkout -q' 'merge --no-edit' rebase 'reset --hard' cherry-pick \
        'pull --no-edit --no-rebase origin' 'pull --rebase origin'; do
        box "$@" -- sh -c "git $command harmless"
        [[ -e app/harmless ]]
        same "$(git status --porcelain)" ''
        git switch -qC work "$start"
    done
    echo edited >app/code
    for step in 'status --porcelain: M app/code' 'diff --name-only:app/code' 'stash -q:' 'status --porcelain:' \
        'stash pop -q:' 'add -A:' 'reset -q:' 'commit -qam inside:'; do
        same "$(box "$@" -- sh -c "git ${step%%:*} || echo failed")" "${step#*:}"
        unmarked
    done
    same "$(git show --format= --name-only)" app/code
    same "$(git status --porcelain)" ''
}

@test "a read-only folder" {
    repository
    refuses_changes 'is read-only in the sandbox' --readonly conf
    allows_the_rest --readonly conf
}

@test "a hidden folder" {
    repository
    refuses_changes 'is hidden in the sandbox' --hide conf
    allows_the_rest --hide conf
}

@test "a hidden file" {
    repository
    run -1 box --hide conf/settings -- git switch edit
    said 'conf/settings is hidden'
    allows_the_rest --hide conf/settings
}

@test "files outside a subfolder workspace, also hidden ones" {
    repository
    refuses_changes 'start the sandbox with --whole-repo' --workspace app
    allows_the_rest --workspace app --hide conf/settings
}

@test "a linked worktree" {
    repository
    git worktree add -q --detach ~/tree
    cd ~/tree
    run -1 box --readonly conf -- git switch edit
    said 'conf/settings is read-only'
    box --hide conf -- sh -c 'echo edited >app/code && git commit -qam inside'
    same "$(git show --format= --name-only)" app/code
    unmarked
}

@test "a submodule, from the checkout that holds it" {
    mkdir ~/library
    cd ~/library
    repository
    cd ~/project
    repository
    git -c protocol.file.allow=always submodule -q add ~/library lib
    run -1 box --readonly conf --readonly lib/conf -- git -C lib switch edit
    said "--write $PWD/lib/conf"
    box --readonly conf -- git -C lib switch edit
    box --hide lib/conf -- sh -c 'cd lib && echo edited >app/code && git commit -qam inside'
    cd lib
    same "$(git show --format= --name-only)" app/code
    unmarked
}

@test "--whole-repo makes the checkout the workspace, and starts in the current folder" {
    repository
    cd app
    run -0 box --whole-repo -- sh -c 'git switch -q edit && pwd'
    same "$output" "$PWD"
    same "$(cat ../conf/settings)" new
    same "$(records '.event == "start"' .workspace)" ~/project
    write "$CONFIG" '[filesystem]' 'whole-repo = true'
    box -- git switch -q main
    run -1 box --whole-repo=false -- git switch edit
    mkdir ~/plain
    cd ~/plain
    box -- touch file
    run -125 box --whole-repo -- true
    said 'not in a git checkout'
}

@test "the wrapper is found by a login shell, by git's full path, and before a git elsewhere" {
    repository
    for script in 'bash -lc "git switch edit"' 'env -i /usr/bin/git switch edit' "cd / && git -C $PWD -c a.b=c switch edit"; do
        run -1 box --readonly conf -- sh -c "$script"
        said 'is read-only in the sandbox'
    done
    run -0 box --readonly conf -- /usr/bin/git-upload-pack --advertise-refs .
    said refs/heads/edit
    run -1 box --workspace app --read-scope restricted -- git switch edit
    said --whole-repo
    mkdir ~/bin
    cp /usr/bin/git ~/bin
    cp /usr/bin/true ~/bin/uv # which gets a folder on PATH too
    PATH=~/bin:$PATH run -1 box --readonly conf -- git switch edit
    said 'is read-only in the sandbox'
    PATH=~/bin:$PATH box --readonly conf -- git switch harmless
}

@test "a run with no tracked file out of reach has plain git, and another repository is left alone" {
    repository
    write untracked secret
    run -0 box --hide untracked -- cmp /usr/bin/git /usr/lib/git-core/git
    same "$output" ''
    box --readonly conf -- sh -ec 'git clone -q . /tmp/copy; cd /tmp/copy; git switch -q edit; grep -q new conf/settings'
}

@test "git itself refuses a form that is not foreseen, and a file that it could not create is named" {
    repository
    before=$(state)
    run -1 box --readonly conf -- git rebase --exec 'git checkout edit' HEAD~
    said 'would be overwritten'
    said 'is read-only in the sandbox'
    box --readonly conf -- git rebase --abort
    same "$(state)" "$before"
    branch added 'echo new >conf/added'
    git switch -q work
    run -1 box --readonly conf -- git rebase --exec 'git checkout added' HEAD~
    said 'git could not write conf/added'
}

@test "other forms that would write such a file are refused" {
    repository
    git config alias.go '!git switch'
    git config alias.quietly '-c advice.detachedHead=false checkout'
    echo stashed >conf/stashed
    git add conf
    git stash -q
    git update-ref refs/remotes/origin/remote new
    before=$(state)
    for command in 'go new' 'quietly new' 'switch -c x :/new' 'switch remote' 'checkout edit -- conf' 'checkout new .' \
        'restore -s edit conf' 'rebase --onto new main' 'cherry-pick main..new' 'revert gone' 'stash pop'; do
        run -1 box --readonly conf -- sh -c "git $command"
        said 'was not run'
        same "$(state)" "$before"
    done
    box --readonly conf -- sh -ec 'git checkout edit -- app; git commit -qm taken; git merge -s ours --no-edit new; git go harmless'
}

@test "the user's own edit and skip-worktree bit are kept, and only add by name stages the edit" {
    repository
    git update-index --skip-worktree conf/other
    echo mine >conf/settings
    box --readonly conf -- sh -ec 'echo edited >app/code; git add -A; git commit -qam inside; git reset -q --hard'
    same "$(git show --format= --name-only)" app/code
    same "$(git status --porcelain)" ' M conf/settings'
    same "$(git ls-files -v conf)" $'S conf/other\nH conf/settings'
    box --readonly conf -- git add conf/settings
    same "$(git status --porcelain)" 'M  conf/settings'
}

@test "a reset of the index alone leaves no bit behind" {
    repository
    box --readonly conf -- git reset -q edit
    unmarked
}

@test "every format of the index" {
    for format in 'index.version 4' 'core.splitIndex true' 'index.threads 2' 'core.untrackedCache true' sha256 sparse; do
        cd "$(mktemp -d ~/XXXXXX)"
        if [[ $format == sha256 ]]; then repository --object-format=sha256; else repository; fi
        [[ $format != *' '* ]] || git config "${format% *}" "${format#* }"
        rm .git/index
        git reset -q
        [[ $format != sparse ]] || git sparse-checkout set --sparse-index app conf
        run -1 box --hide conf/settings -- git switch edit
        box --hide conf/settings -- sh -ec 'git switch -q harmless; echo edited >app/code; git commit -qam inside'
        same "$(git show --format= --name-only)" app/code
        same "$(git status --porcelain)" ''
        unmarked
    done
}

@test "a sparse checkout may change what it leaves out" {
    repository
    git sparse-checkout set app
    box --workspace app -- git switch -q edit
    same "$(git status --porcelain)" ''
    [[ -e app/edit && ! -e conf ]]
}

@test "commands at the same time leave no bit behind" {
    repository
    box --hide conf -- sh -c 'for i in 1 2 3 4; do (for j in 1 2 3 4 5 6 7 8; do git diff --name-only; done) & done; wait' >~/changed
    same "$(cat ~/changed)" ''
    unmarked
}

@test "after a kill in the middle of a command, the index agrees with HEAD, and the next command clears the bits" {
    repository
    write .git/hooks/post-checkout '#!/bin/sh' 'touch .git/waiting; sleep 60'
    chmod +x .git/hooks/post-checkout
    sbx-net run --readonly conf -- git switch -q harmless 3>&- &
    eventually test -e .git/waiting
    kill -KILL $!
    eventually flock -n .git/sbx-net-marks-1 true
    eventually nothing_left
    same "$(git ls-files -v conf/settings)" 'S conf/settings'
    same "$(git status --porcelain)" ''
    sbx-net status
    unmarked
    [[ ! -e .git/sbx-net-marks-1 ]]
}

@test "a hidden file that git can show gets a warning" {
    repository
    run -0 box --hide conf/settings -- git show HEAD:conf/settings
    said "conf/settings is hidden, but git has it"
    said "--hide $PWD/.git"
    run -0 box --hide conf/settings --hide .git -- true
    same "$output" ''
    git rm -q --cached conf/settings
    git commit -qm untracked
    for _ in 1 2; do
        run -0 box --hide conf/settings -- git show HEAD~:conf/settings
        said "conf/settings is hidden, but git has it"
    done
}

@test "a sandbox with no mounts has plain git" {
    repository
    without mounts sbx-net run --enforcement warn --workspace app -- git switch -q harmless
    [[ -e app/harmless ]]
}
