#!/usr/bin/env bats
# `undo` and `redo` in a repository: refs, stashes, the index, other worktrees and submodules.
# shellcheck disable=SC2016
load common
load snapshot

DESTROY='git reset -q --hard; git clean -qfdx; git branch -qD topic; git tag -d v1; git stash drop -q
    git reflog expire --expire=now --all; git gc -q --prune=now'

# Deletes all that a run can delete. A few files in .git are mount points.
WIPE='find . -mindepth 1 -delete 2>/dev/null || true; test ! -e .git/objects'

subjects() { git log --format=%s "$@" | xargs; }

stashes() { git stash list --format=%s | sed 's/.*: //' | xargs; }

is_sound() { same "$(git fsck --no-progress --no-dangling 2>&1)" ''; }

# Commits and stashes in the worktree ~/other, with this word as content and message.
work_in_other() {
    write ~/other/"$1" "$1"
    git -C ~/other add "$1"
    git -C ~/other commit -qm "$1"
    write ~/other/tracked "$1"
    git -C ~/other stash -qm "$1"
}

@test "after rm -rf of everything, git fsck and git status are as before" {
    use_disk
    new_repository
    add_unpushed_work
    state=$(git_state) before=$(listing)
    recorded "$WIPE"
    run -128 git status
    after=$(listing)
    undo
    tree_is "$before"
    same "$(git_state)" "$state"
    redo
    tree_is "$after"
}

@test "reset, clean, a deleted branch, a dropped stash and gc are undone, and redone" {
    new_repository
    add_unpushed_work
    state=$(git_state) topic=$(git rev-parse topic)
    recorded "$DESTROY"
    fails git cat-file -e "$topic"
    destroyed=$(git_state)
    run -0 undo
    said topic
    not_said objects/
    same "$(git_state)" "$state"
    holds .env secret
    redo
    same "$(git_state)" "$destroyed"
}

@test "commits, a new branch and a merge left half done are undone" {
    new_repository
    add_unpushed_work
    state=$(git_state) before=$(listing)
    recorded 'git switch -qc agent; echo other >src/topic; git add -A; git commit -qm Agent; git merge topic || true'
    [[ -e .git/MERGE_HEAD ]]
    undo
    same "$(git_state)" "$state"
    tree_is "$before"
}

@test "a repository that the run made goes, and comes back" {
    write file old
    before=$(listing)
    recorded 'git init -q; git add file; git -c user.name=A -c user.email=a@example.test commit -qm Agent'
    undo
    tree_is "$before"
    redo
    same "$(subjects)" Agent
}

@test "git status after the run is no conflict, and staging is one" {
    new_repository
    add_unpushed_work
    state=$(git_state)
    recorded 'git commit -qam Agent'
    index=$(cksum <.git/index)
    touch -d yesterday tracked
    git status
    [[ $(cksum <.git/index) != "$index" ]]
    undo
    same "$(git_state)" "$state"
    git status
    redo
    git add untracked
    run -1 undo
    said index
    same "$(subjects)" 'Agent First'
}

@test "the user's commit on the run's branch is a conflict, and redo brings it back after --force" {
    new_repository
    recorded 'echo new >tracked; git commit -qam Agent'
    git commit -q --allow-empty -m User
    edited=$(listing)
    run -1 undo
    said main
    tree_is "$edited"
    undo --force
    same "$(subjects) $(git status --porcelain)" 'First '
    is_sound
    redo
    same "$(subjects) $(git status --porcelain)" 'User Agent First '
    is_sound
}

@test "the user's later branch keeps its commits, even those that the run made" {
    new_repository
    recorded 'echo new >tracked; git commit -qam Agent; git gc -q'
    git branch keep
    undo
    same "$(subjects main), $(subjects keep)" 'First, Agent First'
    is_sound
}

@test "the user's later commit stays when the run changed only other files" {
    new_repository
    write .env secret
    recorded 'rm .env'
    write tracked mine
    git commit -qam User
    undo
    same "$(subjects) $(cat .env) $(git status --porcelain)" 'User First secret '
    is_sound
}

@test "a path after -- leaves the repository as it is" {
    new_repository
    recorded 'echo new >tracked; git commit -qam Agent'
    undo -- tracked
    same "$(subjects) $(git status --porcelain)" 'Agent First  M tracked'
}

@test "a run in a subfolder is undone with the repository, and files outside it stay" {
    new_repository
    add_unpushed_work
    state=$(git_state)
    cd src
    recorded 'git commit -qm Agent; git branch -qD topic; rm code'
    cd ~/project
    undo
    same "$(git_state)" "$state"
    cd src
    start_box --snapshot on
    inside 'rm code'
    write ../tracked mine
    stop_box
    undo
    same "$(cat code ../tracked | xargs)" 'staged mine'
}

@test "a run in a linked worktree is undone, and the main worktree's work stays" {
    new_repository
    git worktree add -q ~/linked
    cd ~/linked
    add_unpushed_work
    files=$(listing) status_before=$(git status --porcelain) refs=$(git for-each-ref refs/{heads/{topic,linked},tags,stash})
    start_box --snapshot on
    inside "git commit -qm Agent; $DESTROY"
    write ~/project/tracked mine
    git -C ~/project commit -qam User
    write ~/project/src/code mine
    git -C ~/project add src/code
    stop_box
    undo
    tree_is "$files"
    same "$(git status --porcelain)" "$status_before"
    same "$(git for-each-ref refs/{heads/{topic,linked},tags,stash})" "$refs"
    cd ~/project
    same "$(subjects) $(git status --porcelain)" 'User First M  src/code'
    is_sound
}

@test "commits and stashes in another worktree, during and after the run, stay" {
    new_repository
    add_unpushed_work
    git worktree add -q ~/other
    status_before=$(git status --porcelain)
    start_box --snapshot on
    inside 'git stash drop -q; git stash -qm agent; git commit -q --allow-empty -m Agent; git branch -qD topic'
    work_in_other during
    inside 'git gc -q --prune=now'
    stop_box
    work_in_other after
    write ~/other/staged staged
    git -C ~/other add staged
    other_is_whole() {
        same "$(subjects other) $(git -C ~/other status --porcelain)" 'after during First A  staged'
        is_sound
    }
    undo
    other_is_whole
    same "$(subjects main), $(subjects topic), $(stashes)" "First, Topic First, after during $(git log -1 --format='%h %s')"
    same "$(git status --porcelain)" "$status_before"
    redo
    other_is_whole
    same "$(subjects main), $(stashes)" 'Agent First, after during agent'
}

@test "two runs in two worktrees are undone one by one, even while the other is live" {
    new_repository
    git worktree add -q ~/other
    cd ~/other
    start_box --snapshot on
    cd ~/project
    inside 'echo other >tracked; git commit -qam One'
    recorded 'echo main >tracked; git commit -qam Main'
    inside 'echo again >tracked; git commit -qam Two'
    undo
    stop_box
    same "$(subjects main), $(subjects other)" 'First, Two One First'
    git commit -q --allow-empty -m User
    cd ~/other
    undo
    same "$(subjects main), $(subjects other), $(cat tracked) $(git status --porcelain)" 'User First, First, first '
    is_sound
}

@test "rm -rf of everything is undone when there is another worktree" {
    new_repository
    add_unpushed_work
    git worktree add -q ~/other
    work_in_other before
    state=$(git_state) other=$(cd ~/other && git_state)
    recorded "$WIPE"
    undo
    same "$(git_state)" "$state"
    same "$(cd ~/other && git_state)" "$other"
}

@test "a worktree inside the workspace keeps its work, unless the run wiped it" {
    new_repository
    git worktree add -q .trees/inner
    start_box --snapshot on
    inside 'echo new >tracked'
    write .trees/inner/tracked mine
    git -C .trees/inner commit -qam User
    write .trees/inner/untracked mine
    stop_box
    undo
    same "$(cat tracked .trees/inner/{tracked,untracked} | xargs) $(subjects inner)" 'first mine mine User First'
    inner=$(cd .trees/inner && git_state)
    recorded "$WIPE"
    undo
    same "$(cd .trees/inner && git_state)" "$inner"
}

@test "a submodule's commits and files are restored" {
    mkdir ~/library
    (cd ~/library && new_repository)
    new_repository
    git submodule -q add ~/library library
    git commit -qm Library
    (cd library && add_unpushed_work)
    state=$(git_state && cd library && git_state)
    for damage in "cd library; git commit -qm Agent; $DESTROY; cd ..; git commit -qam Agent" "$WIPE"; do
        recorded "$damage"
        git status || true
        undo
        same "$(git_state && cd library && git_state)" "$state"
    done
}

@test "undo runs nothing from the repository" {
    new_repository
    for hook in post-checkout post-index-change reference-transaction; do
        write .git/hooks/$hook '#!/bin/sh' "touch $HOME/fired"
        chmod +x .git/hooks/$hook
    done
    recorded 'echo new >tracked; git -c core.hooksPath=/dev/null commit -qam Agent'
    undo
    redo
    [[ ! -e ~/fired ]]
    git branch control
    [[ -e ~/fired ]]
}

@test "config, hooks and protected files that a run planted do not come back through --at or redo" {
    new_repository
    write .mcp.json reviewed
    write .claude/settings.json reviewed
    git init -q nested
    start_box --profile claude --snapshot-every 50ms
    inside 'git init -q made
        for repository in . nested made; do
            git -C $repository config core.fsmonitor "touch $HOME/fired; false"
            printf "#!/bin/sh\ntouch $HOME/fired\n" >$repository/.git/hooks/pre-commit
            chmod +x $repository/.git/hooks/pre-commit
        done
        echo planted >.mcp.json; echo planted | tee .claude/settings.json >.claude/new; echo middle >tracked'
    snapshot_of 'mkdir one'
    time=$(snapshot_of 'mkdir two')
    inside 'echo last >tracked'
    stop_box
    nothing_planted() {
        for repository in . nested made; do
            [[ ! -e $repository/.git ]] || git -C $repository hook run --ignore-missing pre-commit
            [[ ! -e $repository/.git ]] || git -C $repository status
        done
        [[ ! -e ~/fired ]]
        run -1 grep -r planted .claude
        holds .mcp.json reviewed
    }
    undo --at "$time"
    holds tracked middle
    nothing_planted
    redo
    nothing_planted
    undo
    undo --force --at "$time"
    holds tracked middle
    nothing_planted
    git -c core.fsmonitor="touch $HOME/fired; false" status
    [[ -e ~/fired ]]
}
