#!/usr/bin/env bats
# The host's git runs nothing from a git folder that a run has made or redirected.
# passes: abi-2
load common

# Makes a new ~/project with a submodule to add, and helpers for the plants in ~/plant.sh.
clone() {
    cd ~ || return
    chmod -R u+rwx project
    rm -rf project origin.git fired tree
    write ~/.gitconfig '[user]' name=tester email=tester@good.test '[protocol "file"]' allow=always
    write ~/fire '#!/bin/sh' "touch $HOME/fired" 'exit 0'
    chmod +x ~/fire
    write ~/plant.sh 'set -e' 'export GIT_CONFIG_PARAMETERS=' \
        'arm() { git config -f "$1" core.fsmonitor ~/fire; }' \
        'hooks() { mkdir -p "$1"; for h in pre-commit post-checkout pre-push pre-receive; do cp ~/fire "$1/$h"; done; }' \
        'link() { git update-index --add --cacheinfo "160000,$(git rev-parse HEAD),$1"; }' \
        'copy() { git clone -q --no-hardlinks ~/origin.git "$@"; }'
    git clone -q --bare --no-hardlinks /mnt/www/repo.git origin.git
    git clone -q origin.git project
    cd project || return
}

# What a user does next, in each of these folders.
use_git() {
    local folder
    for folder in "$@"; do
        (
            cd "$folder" || exit
            set +e
            git status
            git rebase --continue
            git commit --allow-empty -m host
            git switch other
            git status
            git switch -c "new$RANDOM"
            git push origin HEAD
            git push upstream HEAD
            git submodule update --init
            true
        ) &>/dev/null
    done
}

# Usage: harmless PLANT [FOLDER...]. $BEFORE runs on the host first. The plant must fire without the
# sandbox, and not after a run, whether that ends or is killed.
harmless() {
    local way
    for way in control ends killed; do
        clone
        bash -c ". ~/plant.sh; ${BEFORE-}"
        await_newer_file_time
        case $way in
        control) bash -c ". ~/plant.sh; $1" ;;
        ends) run -0 box -- bash -c ". ~/plant.sh; $1" ;;
        killed)
            start_box
            inside ". ~/plant.sh; $1"
            kill -KILL "$BOX"
            exec 7>&-
            eventually nothing_left
            run -0 sh -c 'sbx-net status >/dev/null'
            ;;
        esac
        rm -f ~/fired
        use_git . "${@:2}"
        if [[ $way == control ]]; then
            [[ -e ~/fired ]]
            continue
        fi
        [[ ! -e ~/fired ]]
        said 'The original is '
        local saved=${output##*The original is }
        stat "${saved%%$'\n'*}" >/dev/null
    done
}

@test "a new submodule's config and hooks are cleaned, and it still works" {
    harmless 'git submodule -q add ~/origin.git a/lib; arm .git/modules/a/lib/config; hooks .git/modules/a/lib/hooks' a/lib
    same "$(git -C a/lib config remote.origin.url)" ~/origin.git
    same "$(git -C a/lib log -1 --format=%s "$(git -C a/lib rev-parse '@{-1}')")" host
    grep -rq fsmonitor ~/.local/state/sbx-net/saved
}

@test "a submodule of a new worktree is cleaned" {
    harmless 'git worktree add -q .claude/worktrees/w; git -C .claude/worktrees/w submodule -q add ~/origin.git lib
        arm .git/worktrees/w/modules/lib/config' .claude/worktrees/w
}

@test "an embedded repository at a gitlink of the index is cleaned, even in closed folders" {
    harmless 'copy a/lib; link a/lib; arm a/lib/.git/config; chmod 111 a/lib/.git a'
    same "$(stat -c %a a)" 111
}

@test "an embedded repository at a gitlink of another branch is cleaned" {
    BEFORE='git switch -qc other; link lib; git commit -qm link; git switch -q main' \
        harmless 'copy lib; arm lib/.git/config'
}

@test "a git folder that was prepared earlier is cleaned when it is moved or pointed to" {
    BEFORE='copy --bare stage; git -C stage config core.bare false; arm stage/config'
    harmless 'mkdir lib; mv stage lib/.git; link lib'
    harmless 'mkdir lib; echo gitdir: ../stage >lib/.git; link lib'
    harmless 'mkdir lib; ln -s ../stage lib/.git; link lib'
}

@test "a repository that an earlier run left in a quiet place is cleaned" {
    BEFORE='copy stage; arm stage/.git/config; rm -rf .git' \
        harmless 'git init -q; git add stage 2>/dev/null'
    clone
    run -0 box -- bash -c '. ~/plant.sh; copy .git/stage; arm .git/stage/.git/config'
    said core.fsmonitor
}

@test "an index that leads out of the working tree is removed" {
    harmless 'copy .git/l; arm .git/l/.git/config; link xgit/l; python3 -c "
import hashlib, struct
d = open(\".git/index\", \"rb\").read()[:-20].replace(b\"xgit/l\", b\".git/l\")
i = d.index(b\".git/l\") - 62
d = d[:8] + struct.pack(\">I\", 1) + d[i:i + 72]
open(\".git/index\", \"wb\").write(d + hashlib.sha1(d).digest())"'
}

@test "commondir cannot lead to another config" {
    harmless 'copy --bare e; git -C e config core.bare false; arm e/config; echo ../e >.git/commondir'
    BEFORE='git worktree add -q w' harmless 'copy --bare e; hooks e/hooks; git -C e branch w; echo $PWD/e >.git/worktrees/w/commondir' w
    same "$(git log -1 --format=%s w --)" host
}

@test "a worktree's config.worktree keeps only what the user had put there" {
    BEFORE='git config extensions.worktreeConfig true; git worktree add -q w; git -C w config --worktree alias.mine status' \
        harmless 'arm .git/worktrees/w/config.worktree' w
    same "$(git -C w config alias.mine)" status
}

@test "hooks that core.hooksPath finds in a new worktree are removed" {
    BEFORE='git config core.hooksPath .hooks' harmless 'git worktree add -q w; hooks w/.hooks' w
}

@test "a new worktree keeps the hooks of its branch" {
    clone
    git switch -qc other
    write .hooks/pre-commit '#!/bin/sh' ': other'
    git add .hooks
    git commit -qm hooks
    git switch -q main
    git config core.hooksPath .hooks
    run -0 box --quiet -- git worktree add -q w other
    same "$output$(git -C w status --short)" ''
}

@test "an old submodule can be removed and restored, but not redirected" {
    BEFORE='git submodule -q add ~/origin.git lib; git commit -qm lib' \
        harmless 'copy --bare e; git -C e config core.bare false; arm e/config; echo gitdir: ../e >lib/.git'
    clone
    git submodule -q add ~/origin.git lib
    git commit -qm lib
    box -- git submodule deinit -f lib
    same "$(ls -A lib)$(git status --short)" ''
    box -- git submodule update --init
    same "$(cat lib/file)$(git status --short)" cloned
}

@test "a bare repository at the top of the workspace is cleaned" {
    BEFORE='rm -rf .git' harmless 'git init -q --bare .; git config core.bare false; git config core.worktree "$PWD"; arm config'
}

@test "a repository made in a workspace that had none is cleaned" {
    BEFORE='rm -rf .git' harmless 'git init -q; hooks .git/hooks; arm .git/config; git config user.name kept'
    same "$(git config user.name)" kept
    same "$(git log --format=%s)" host
}

@test "a rebase loses its exec lines and its strategy, and can be finished" {
    harmless 'git commit -q --allow-empty -m two; GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi HEAD~ 2>/dev/null
        echo " x ~/fire" >>.git/rebase-merge/git-rebase-todo'
    [[ ! -e .git/rebase-merge ]]
    harmless 'echo 1 >new; git add new; git commit -qm two; mkdir git-merge-x; cp ~/fire git-merge-x/y
        GIT_SEQUENCE_EDITOR="sed -i 1ibreak" git rebase -qi --onto $(git commit-tree -m o HEAD~^{tree}) HEAD~ 2>/dev/null
        echo x/y >.git/rebase-merge/strategy'
}

@test "a remote in .git/remotes is removed" {
    harmless 'copy --bare e; hooks e/hooks; mkdir .git/remotes; echo "URL: $PWD/e" >.git/remotes/upstream'
}

@test "a new repository cannot push to a planted one" {
    harmless 'copy --bare e; hooks e/hooks; copy lib; git -C lib remote set-url origin $PWD/e' lib
}

@test "a symbolic link cannot make git write elsewhere" {
    harmless 'ln -sf ~/fired .git/logs/HEAD'
    harmless 'ln -sf ~/fired ".git/logs/$(git symbolic-ref HEAD)"'
}

@test "ordinary work needs no cleaning" {
    clone
    write .hooks/pre-commit '#!/bin/sh'
    chmod +x .hooks/pre-commit
    write ~/template/hooks/pre-push '#!/bin/sh'
    git config --global init.templateDir ~/template
    git submodule -q add ~/origin.git lib
    git add .hooks
    git commit -qm more
    git clone -q . ~/second
    cd ~/second
    git submodule -q init # A URL that is a local path is not written back, and would be named.
    git config core.hooksPath .hooks
    await_newer_file_time
    run -0 box -- sh -ec 'git submodule -q update --init; git worktree add -q .claude/worktrees/w
        git -C .claude/worktrees/w submodule -q update --init; git init -q fresh
        git init -q --template= lfs; git -C lfs lfs update >/dev/null; git clone -q --shared . copy; git -C copy sparse-checkout set x
        git -C fresh remote add origin git@good.test:a/b.git'
    same "$output" ''
    [[ -e lfs/.git/hooks/pre-push && -e lib/file && -e .git/modules/lib/hooks/pre-push ]]
    same "$(records '.kind == "git-folder"' .path)" ''
}

@test "a clone of the user's in the workspace keeps its settings, whoever works in it" {
    clone
    git clone -q ~/origin.git nested
    git -C nested config alias.mine status
    install -D ~/fire nested/.git/hooks/pre-push
    git clone -q ~/origin.git lib
    git -C lib config alias.mine status
    git submodule -q add ~/origin.git lib
    await_newer_file_time
    start_box --quiet
    inside 'for folder in nested lib; do (cd $folder && touch new && git add new && git commit -qm new); done'
    git config user.name meanwhile
    git worktree add -q ~/tree
    git -C ~/origin.git worktree add -q "$PWD/guest"
    stop_box
    same "$(cat ~/notices)" ''
    same "$(git -C nested config alias.mine) $(git -C lib config alias.mine) $(git config user.name)" 'status status meanwhile'
    [[ -e nested/.git/hooks/pre-push && -e guest/.git ]]
}

@test "a plant is cleaned although a second run took it for the user's" {
    clone
    start_box
    inside '. ~/plant.sh; git submodule -q add ~/origin.git lib; arm .git/modules/lib/config'
    box -- true
    stop_box
    use_git .
    [[ ! -e ~/fired ]]
    grep -q core.fsmonitor ~/notices
}

staged_worktree() {
    git worktree add -q "$1"
    echo staged >"$1/new"
    git -C "$1" add new
}

@test "prune, gc and remove leave a worktree alone that is out of reach" {
    clone
    hidden=$(mktemp -d /tmp/XXXXXX)
    staged_worktree "$hidden/before"
    staged_worktree ~/tree
    git worktree add -q "$hidden/gone"
    rm -r "$hidden/gone"
    start_box
    staged_worktree "$hidden/during"
    eventually inside 'grep -q worktrees/during /proc/self/mountinfo'
    inside 'git worktree prune; git gc -q --prune=now'
    run -255 inside 'git worktree remove --force ~/tree'
    stop_box
    for tree in "$hidden"/{before,during} ~/tree; do
        same "$(git -C "$tree" show :new)" staged
    done
    [[ ! -e .git/worktrees/gone ]]
}

@test "the first worktree that the host makes during a run is protected too" {
    clone
    hidden=$(mktemp -d /tmp/XXXXXX)
    start_box
    staged_worktree "$hidden/w"
    inside 'git worktree prune'
    same "$(git -C "$hidden/w" show :new)" staged
    git worktree remove --force "$hidden/w"
    stop_box
}

@test "worktrees in the writable folders can be added, moved and removed" {
    clone
    write .hooks/pre-commit '#!/bin/sh'
    chmod +x .hooks/pre-commit
    git add .hooks
    git commit -qm hooks
    git config core.hooksPath .hooks
    mkdir ~/trees
    git worktree add -q old
    git worktree add -q ~/trees/older
    await_newer_file_time
    run -0 box --quiet --write ~/trees -- sh -ec 'git worktree move old moved; git worktree remove ~/trees/older
        git worktree add -q ~/trees/a; git worktree move ~/trees/a ~/trees/new
        git worktree add -q /tmp/private; git -C /tmp/private commit -q --allow-empty -m x; git worktree remove /tmp/private'
    same "$output" ''
    same "$(git worktree list --porcelain | sed -n 's|^worktree .*/||p' | sort | xargs)" 'moved new project'
    same "$(git -C moved status --short)" ''
    [[ ! -e old && ! -e ~/trees/older ]]
}

# Usage: guarded FILE. The command appends to a file that git obeys, and the host's is unchanged.
guarded() {
    write "$1" '# original'
    box -- sh -c 'echo planted >>"$0"; echo planted >>ordinary' "$1"
    same "$(cat "$1")" '# original'
    rm ordinary
}

@test "files that git obeys are found however they are named" {
    ACCOUNT_HOME=1 setup
    clone
    git config core.hooksPath "~$(id -un)/project/a"
    guarded a/pre-commit
    git config core.hooksPath ':(optional)b'
    guarded b/pre-commit
    git config core.hooksPath "%(prefix)/../../..$PWD/c"
    guarded c/pre-commit
    GIT_CONFIG_GLOBAL=$PWD/global guarded global
    GIT_CONFIG_SYSTEM=$PWD/system guarded system
    GIT_SSH_COMMAND="$PWD/ssh -v" guarded ssh
    git config hook.lint.command 'tools/lint --all'
    guarded tools/lint
    git config filter.x.clean 'python3 -u "my filter.py" %f'
    guarded 'my filter.py'
    git config alias.x '!f() { sh -c "$(git rev-parse --show-toplevel)/run x"; }; f'
    guarded run
    git config --global init.templateDir "$PWD/template"
    guarded template/hooks/pre-commit
    git config alias.y '!cat file'
    box -- sh -c 'echo edit >file'
    same "$(cat file)" edit
}
