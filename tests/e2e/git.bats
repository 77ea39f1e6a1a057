#!/usr/bin/env bats
# git works inside, and nothing that it would run outside can be changed.
load common

clone() {
    write ~/.gitconfig '[user]' name=tester email=tester@good.test '[protocol "file"]' allow=always
    git clone -q --bare --no-hardlinks /mnt/www/repo.git ~/origin.git
    git clone -q ~/origin.git .
}

commits_in() {
    env -C "$1" sbx-net run -- sh -c 'date +%N >new && git add new && git commit -qm inside'
    same "$(git -C "$1" log -1 --format=%s)" inside
}

protected() { # FOLDER PATH...
    for path in "${@:2}"; do
        [[ -e $path ]]
        env -C "$1" sbx-net run -- sh -c 'exits 1 touch "$0" && exits 1 mv "$0" "$0.old"' "$(realpath -s "$path")"
    done
}

private() { # FOLDER PATH...
    for path in "${@:2}"; do
        before=$(stat -c %y "$path")
        env -C "$1" sbx-net run -- sh -c 'touch "$0" && exits 1 mv "$0" "$0.old"' "$(realpath -s "$path")"
        same "$(stat -c %y "$path")" "$before"
    done
}

@test "a commit works in a subfolder, a linked worktree and a submodule" {
    clone
    mkdir sub
    commits_in sub
    protected sub file
    private sub .git/config .git/hooks
    git worktree add -q ~/tree
    commits_in ~/tree
    protected ~/tree file ~/tree/.git .git/worktrees/tree/{commondir,gitdir}
    private ~/tree .git/config .git/hooks .git/worktrees/tree/config.worktree
    git submodule -q add ~/origin.git libs/one
    commits_in libs/one
    protected libs/one libs/one/.git
    for folder in . libs/one; do
        private "$folder" .git/modules/libs/one/{config,hooks}
    done
    run -128 box --workspace sub --readonly .git -- git commit --allow-empty -m x
    said 'Read-only file system'
}

@test "a .git that the command pointed elsewhere grants nothing" {
    clone
    git worktree add -q ~/tree
    git submodule -q add ~/origin.git lib
    for plant in 'echo "gitdir: $0" >.git' 'echo "gitdir: $0/worktrees/tree" >.git' \
        'echo "gitdir: $0/modules/lib" >.git' 'ln -s "$0" .git' \
        'mkdir -p x/worktrees/y; echo "$0" >x/worktrees/y/commondir; echo $PWD/.git >x/worktrees/y/gitdir; echo gitdir: x/worktrees/y >.git'; do
        folder=$(mktemp -d ~/XXXXXX)
        box --workspace "$folder" -- sh -c "$plant" "$PWD/.git"
        run -1 box --workspace "$folder" -- touch "$PWD"/.git/{,modules/lib/,worktrees/tree/}planted
        same "${#lines[@]}" 3
    done
    box --workspace ~/tree -- touch "$PWD/.git/planted"
}

@test "git status is the same inside and outside, during and after" {
    clone
    write ~/.config/git/ignore '*.tmp'
    touch untracked ignored.tmp
    echo changed >>file
    before=$(git status --short --ignored)
    start_box --profile claude
    same "$(inside 'git status --short --ignored')" "$before"
    same "$(git status --short --ignored)" "$before"
    stop_box
    same "$(git status --short --ignored)" "$before"
}

@test "hooks are protected wherever git's config puts them" {
    clone
    mkdir -p .husky/_ 'my hooks'
    touch script
    ln -s ../../script .git/hooks/pre-push
    git config include.path ../shared.conf
    write shared.conf '[core]' '  hooksPath = "my hooks" # ours'
    git config --global core.hooksPath .husky/_
    protected . shared.conf
    box -- sh -c 'echo planted | tee script my\ hooks/pre-commit .husky/pre-commit'
    same "$(find script 'my hooks' .husky -type f -size +0)" ''
    box --write .husky -- touch .husky/pre-commit
    git config --global core.hooksPath later
    run -0 box -- sh -c 'mkdir later && touch later/pre-commit'
    said later
}

@test "with the config read-only, switch -c, push -u and a later push do their job" {
    clone
    git worktree add -q -b other ~/"it's [a] tree"
    for folder in . ~/it*; do
        branch=topic$((++count))
        box --readonly .git/config --write ~/origin.git --workspace "$folder" -- sh -ec '
            git switch -qc $0 origin/main
            git commit -q --allow-empty -m one && git push -qu origin $0
            git commit -q --allow-empty -m two && git push -q' "$branch"
        same "$(git -C ~/origin.git log --format=%s "$branch" | xargs)" 'two one First'
    done
    same "$(git -C ~/origin.git log --format=%s main)" First
    box --readonly .git/config -- sh -ec 'git clone -q ~/origin.git /tmp/x; cd /tmp/x; git switch -qc y origin/main; git config branch.y.merge'
}
