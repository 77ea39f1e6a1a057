#!/usr/bin/env bats
# The command has private copies of git's config and hooks, and only harmless keys reach the host.
# passes: abi-2
load common

clone() {
    write ~/.gitconfig '[user]' name=tester email=tester@good.test '[protocol "file"]' allow=always
    git clone -q --bare --no-hardlinks /mnt/www/repo.git ~/origin.git
    git clone -q ~/origin.git .
}

# Runs a script in a sandbox that can push.
boxed() {
    box --write ~/origin.git -- sh -ec "$1"
}

copy_of() {
    echo ~/.local/state/sbx-net/git-copies-1/"$1"-*/copy
}

# Each plant makes git create ~/fired, which only a program outside the sandbox can do.
PLANTS='fire="touch $HOME/fired; false"
    for hook in pre-commit post-checkout pre-push; do
        printf "#!/bin/sh\ntouch $HOME/fired\n" >.git/hooks/$hook && chmod +x .git/hooks/$hook
    done
    git config core.fsmonitor "$fire"
    git config remote.origin.receivepack "$fire"
    git config filter.lfs.clean "$fire"
    git config branch.main.remote "ext::sh -c touch% $HOME/fired"
    git config extensions.worktreeConfig true
    git config --worktree core.fsmonitor "$fire"'

use_git() {
    git status || true
    git commit --allow-empty -m host || true
    git switch -c "host$((++branches))" || true
    git push origin HEAD || true
    git submodule update || true
}

@test "push -u, branch -m and branch -D change the upstream on the host, and print nothing" {
    clone
    echo '# a comment' >>.git/config
    chmod 640 .git/config
    before=$(cat .git/config)
    run -0 boxed 'git switch -qc topic; git push -qu origin topic >/dev/null; git pull -q'
    same "$output" ''
    same "$(git rev-parse --abbrev-ref 'topic@{u}')" origin/topic
    same "$(records '.event == "review"' '.key, .outcome')" $'branch.topic.remote adopted\nbranch.topic.merge adopted'
    run -0 boxed 'git branch -m "re\"named"'
    same "$output" ''
    same "$(git rev-parse --abbrev-ref 're"named@{u}')" origin/topic
    exits 1 git config branch.topic.remote
    grep -q '"topic"' "$(records '.event == "review"' .saved | head -1)"
    boxed 'git switch -q main; git branch -qD "re\"named"'
    same "$(cat .git/config)" "$before"
    same "$(stat -c %a .git/config)" 640
}

@test "a new remote stays private, is named once, and lasts from run to run" {
    clone
    run -0 boxed 'git remote add fork ~/origin.git; git switch -qc topic; git push -qu fork topic
        git config remote.fork.pushurl https://me:token@good.test/x; git config a.b "$(printf "\033[2J\nx")"'
    said "remote.fork.url = $HOME/origin.git"
    said 'branch.topic.remote = fork'
    said "git config -f $PWD/.git/config KEY VALUE"
    [[ $output != *token* && $output != *$'\033'* && $output != *$'\nx'* ]]
    same "$(git remote)" origin
    exits 1 git config branch.topic.merge
    run -0 boxed 'git pull -q; git remote'
    same "$output" $'fork\norigin'
    git remote add fork ~/origin.git
    run -0 boxed true
    same "$output" ''
    same "$(git config branch.topic.remote)" fork
}

@test "nothing that would redirect a push is written back" {
    clone
    git remote add fork ~/fork.git
    git config branch.main.pushRemote fork
    git branch -q --track other origin/main
    before=$(cat .git/config)
    for change in 'git remote set-url origin /elsewhere' 'git config branch.main.pushRemote origin' \
        'git config branch.other.remote /elsewhere' 'git config --add branch.other.remote fork' \
        'git config branch.other.merge "--upload-pack=x"' 'git config remote.pushDefault fork' \
        'git config url./elsewhere.insteadOf /' 'git remote remove origin' 'git branch -m main new' \
        'git config submodule.x.url /elsewhere' 'git config lfs.url https://bad.test/'; do
        run -0 boxed "$change"
        said 'only in the sandbox'
        same "$(cat .git/config)" "$before"
        rm "$(copy_of config)/config"
    done
}

@test "the copies follow the host, between runs and during one" {
    clone
    git config http.extraHeader secret
    write .git/hooks/post-commit '#!/bin/sh' 'echo first'
    write .git/hooks/lib/helper one
    chmod +x .git/hooks/post-commit
    boxed 'git config mine.key kept; touch .git/hooks/mine'
    git config --unset http.extraHeader
    rm -r .git/hooks/lib
    start_box
    run -1 inside 'grep -r secret .git/config /run/sbx-net/git'
    same "$(inside 'ls .git/hooks')" $'mine\npost-commit'
    same "$(inside 'git commit -q --allow-empty -m x')" first
    git config host.key new
    write .git/hooks/post-commit '#!/bin/sh' 'echo second'
    eventually inside 'git config host.key && .git/hooks/post-commit | grep second'
    same "$(inside 'git config mine.key')" kept
    stop_box
}

@test "where both sides changed one thing the host wins, and the other version is kept" {
    clone
    boxed 'git config a.b inside; git config --add remote.origin.fetch refs/a:refs/a; echo inside >.git/hooks/x'
    git config a.b host
    git config --add remote.origin.fetch refs/b:refs/b
    echo host >.git/hooks/x
    run -0 boxed 'git config a.b; cat .git/hooks/x; git config --get-all remote.origin.fetch | tail -2'
    same "${lines[*]:0:4}" 'host host refs/b:refs/b refs/a:refs/a'
    same "$(grep -rl inside "${output##*kept in }" | wc -l)" 2
}

@test "submodule update --init works, and the host sees the submodule as active" {
    clone
    git submodule -q add ~/origin.git lib
    git commit -qm lib
    git clone -q . ~/second
    cd ~/second
    boxed 'git submodule -q update --init; test -e lib/file'
    same "$(git submodule status | cut -c1)" ' '
    git submodule update
    boxed 'cd lib; git switch -qc topic; git push -qu origin topic; git config core.pager planted'
    same "$(git -C lib config branch.topic.remote)" origin
    exits 1 git -C lib config core.pager
}

@test "a submodule that is moved inside works on the host, but its tree cannot be put anywhere" {
    clone
    git submodule -q add ~/origin.git lib
    git commit -qm lib
    boxed 'mkdir deep; git mv lib deep/moved; git commit -qm moved'
    same "$(git -C deep/moved rev-parse --show-toplevel)" "$PWD/deep/moved"
    same "$(git status --short)" ''
    mkdir plain
    for tree in ~ "$PWD" "$PWD/plain" "$PWD/.git/info"; do
        boxed "echo gitdir: $PWD/.git/modules/lib >.git/info/.git; git config -f .git/modules/lib/config core.worktree $tree"
        same "$(git config -f .git/modules/lib/config core.worktree)" ../../../deep/moved
    done
}

@test "a sparse checkout made inside is one on the host, in a clone and in a linked worktree" {
    clone
    write a/file a
    write b/file b
    git add . && git commit -qm folders
    git worktree add -q ~/tree
    for folder in ~/tree ~/project; do
        cd "$folder"
        test -e b/file
        run -0 boxed 'git sparse-checkout set a'
        same "$output" ''
        same "$(git sparse-checkout list)" a
        git reset -q --hard
        same "$(git status --short; ls)" $'a\nfile'
    done
    boxed 'git sparse-checkout disable'
    same "$(git config core.sparseCheckout; ls)" $'false\na\nb\nfile'
}

@test "a config.worktree that the host ignores is not switched on" {
    clone
    git worktree add -q ~/tree
    write .git/worktrees/tree/config.worktree '[core]' 'fsmonitor = planted'
    run -0 boxed 'git config extensions.worktreeConfig true'
    said extensions.worktreeconfig
    exits 1 git config extensions.worktreeConfig
    rm .git/worktrees/tree/config.worktree
    boxed true
    git config extensions.worktreeConfig
}

@test "git lfs install, track and push send the content" {
    clone
    git remote set-url origin "file://$HOME/origin.git"
    run -0 boxed 'git lfs install --local; git lfs track "*.bin"; echo content >big.bin
        git add .; git commit -qm big; git push -q'
    said pre-push
    [[ $output != *filter.lfs* ]]
    git config --local filter.lfs.process
    git clone -q "file://$HOME/origin.git" ~/second
    git -C ~/second lfs install --local
    git -C ~/second lfs pull
    same "$(cat ~/second/big.bin)" content
    git cat-file -p HEAD:big.bin | grep -q sha256
}

@test "pre-commit's hook runs inside and not outside, also if there was no hooks folder" {
    clone
    rm -r .git/hooks
    write .pre-commit-config.yaml 'repos: [{repo: local, hooks: [{id: x, name: x, language: fail, entry: refused}]}]'
    git add .
    sbx-net explain --path file >/dev/null
    test ! -e .git/hooks -a ! -e .git/config.worktree -a ! -e ~/.local/state/sbx-net/git-copies-1
    run -0 boxed 'pre-commit install'
    said "$(copy_of hooks)"
    run -1 boxed 'git commit -m x'
    said refused
    [[ $output != *'only in the sandbox'* ]]
    same "$(ls .git/hooks)" ''
    git commit -qm x
}

@test "planted config and hooks never run on the host, also after a kill" {
    clone
    boxed "$PLANTS"
    use_git
    rm -r ~/.local/state/sbx-net/git-copies-1
    start_box
    inside "$PLANTS; git branch -q --track topic origin/main"
    use_git
    kill -KILL "$BOX"
    eventually nothing_left
    use_git
    run -0 sbx-net status
    said core.fsmonitor
    same "$(git config branch.topic.remote)" origin
    use_git
    test ! -e ~/fired
    sh -ec "$PLANTS"
    use_git
    test -e ~/fired
}

@test "--write and --readonly of the config and hooks give the host's own" {
    clone
    boxed 'git config a.b private'
    box --write .git/config --write .git/hooks -- sh -ec 'exits 1 git config a.b; git config a.c host; touch .git/hooks/x'
    same "$(git config a.c; ls .git/hooks/x)" $'host\n.git/hooks/x'
    box --readonly .git/config --readonly .git/hooks -- sh -ec \
        'exits 1 git config a.b; exits 1 touch .git/config; exits 1 touch .git/hooks/y'
    box --readonly .git/hooks/x -- exits 1 touch .git/hooks/x
}

@test "a copy shows nothing that is hidden, and nothing to another project or a new clone" {
    clone
    git config a.b secret
    write .git/hooks/token secret
    write ~/.ssh/key key
    ln -s ~/.ssh/key .git/hooks/link
    boxed 'grep -q secret .git/config .git/hooks/token; exits 1 cat .git/hooks/link; git config mine.key x'
    box --hide .git/config --hide .git/hooks/token -- sh -c \
        'test -z "$(grep -rs secret .git/config .git/hooks /run/sbx-net ~/.local/state)"'
    mkdir ~/other
    box --workspace ~/other --write ~/project -- exits 1 git -C ~/project config mine.key
    boxed 'git config mine.key'
    rm -rf .git
    git init -q
    boxed 'exits 1 git config mine.key'
}

@test "a damaged copy harms neither the host nor the next run" {
    clone
    write ~/.ssh/key '[branch "main"]' 'description = secret'
    write ~/victim/file kept
    for damage in 'rm config' 'ln -sf ~/.ssh/key config' 'rm config; mkfifo config' 'echo "[" >>config' \
        'rm config; mkdir -p config/x; chmod 0 config' 'truncate -s 1G config' 'chmod 0 config .' \
        'ln -s ~/victim/file config.lock' 'cd ~/project/.git/hooks; rm -r lib; ln -s ~/victim lib; chmod 0 .'; do
        write .git/hooks/lib/file "$((++round))"
        before=$(cat .git/config)
        boxed 'cd "$(dirname "$(readlink .git/config)")"; '"$damage"
        same "$(cat .git/config)" "$before"
        git config host.round "$round"
        write .git/hooks/lib/file "new $round"
        same "$(boxed 'git config host.round; cat .git/hooks/lib/file; exits 1 grep secret .git/config')" "$round"$'\n'"new $round"
    done
    same "$(cat ~/victim/file)" kept
}

@test "past 128 repositories, the config of a submodule is read-only" {
    clone
    mkdir -p .git/modules/m{1..400}/hooks
    for folder in .git/modules/*; do touch "$folder"/{config,HEAD}; done
    ulimit -n 1024
    same "$(boxed 'git config a.b c; find .git/modules -name config -writable | wc -l')" 127
}

@test "while git's lock is taken, a change waits for the next run" {
    clone
    run -0 boxed 'git branch -q --track topic origin/main; touch .git/config.lock'
    said '.lock file exists'
    exits 1 git config branch.topic.remote
    rm .git/config.lock
    boxed true
    same "$(git config branch.topic.remote)" origin
}

@test "two runs and the host change the config at once, and nothing is lost" {
    clone
    # Like any two gits, these can find the lock taken, and then try again. The runs start, follow and
    # write back at any moment, but no git inside writes in the instant that the host's takes the
    # mount away. The next test is about that.
    touch turn
    write ~/change 'for n in $(seq 8); do' \
        'for pair in "branch.$1$n.remote origin" "branch.$1$n.merge refs/heads/main" "own.$1$n yes"; do' \
        'until flock $turn turn sh -c "$ready && git config $pair" 2>/dev/null; do :; done; done; done'
    start_box
    for name in a b; do
        (for round in 1 2 3; do box --quiet -- env turn=-s ready='test -L .git/config' sh ~/change "$name$round-"; done) 3>&- &
        runs+=($!)
    done
    for round in 1 2 3; do turn=-x ready=true sh ~/change "host$round-"; done
    for pid in "${runs[@]}"; do wait "$pid"; done
    stop_box
    same "$(git config --get-regexp '^branch\..*-' | wc -l)" 144
    same "$(git config --get-regexp '^own\.host' | wc -l)" 24
    same "$(box -- git config --get-regexp '^(own\.|branch\..*-)' | wc -l)" 216
}

@test "private settings survive a git that reads the host's file in place of the copy" {
    clone
    boxed 'git config own.earlier yes'
    git config host.key yes
    cp .git/config host-version
    boxed 'cat host-version >.git/config; git config own.later yes'
    same "$(boxed 'git config --get-regexp "^(own|host)"' | sort | xargs)" 'host.key yes own.earlier yes own.later yes'
}

@test "a write-back leaves the mounts of another run in place" {
    clone
    start_box
    boxed 'git branch -q --track topic origin/main'
    boxed 'git branch -qD topic; git branch -q --track next origin/main'
    same "$(git config --get-regexp 'branch.*remote')" $'branch.main.remote origin\nbranch.next.remote origin'
    inside 'test -L .git/config'
    stop_box
    exits 1 grep -r '"remount"' "$LOGS"
}

@test "a key that appears in the host's own config during a run is named, also after a kill" {
    clone
    start_box
    git branch -q --track topic origin/main
    git config core.fsmonitor planted
    git config branch.main.remote https://bad.test/repo.git
    kill -KILL "$BOX"
    eventually nothing_left
    run -0 sbx-net status
    said 'core.fsmonitor = planted'
    same "$(records '.change == "set-on-host"' .key | sort | xargs)" 'branch.main.remote core.fsmonitor'
    same "$(git config core.fsmonitor)" planted
    run -0 box -- true
    same "$output" ''
}
