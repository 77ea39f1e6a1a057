#!/usr/bin/env bats
# `sbx-net clean` frees what is asked for, and nothing else.
# shellcheck disable=SC2016
load common
load screen

state() { echo "${LOGS%/*}"; }
count() { find "$(state)/$1" -mindepth 1 -maxdepth 1 ! -name workspaces | wc -l; }
fill_cache() { box --quiet "$@" -- sh -c 'head -c 1M /dev/zero >~/.cache/file'; }

# Makes a project, and gives it a cache.
project_in() {
    mkdir -p "$1"
    (cd "$1" && fill_cache "${@:2}")
}

# Prints the state of the project and the outcome, for each item of a kind.
outcomes() {
    sbx-net clean --json "${@:2}" | jq -r --arg kind "$1" \
        '[.items[] | select(.kind == $kind) | "\(.project // "?" | sub(".*/"; "")):\(.project_state):\(.outcome)"] | join(" ")'
}

@test "it shows the sizes, and frees only after a yes" {
    run -0 sbx-net clean
    said 'Nothing to free'
    fill_cache
    run -0 sbx-net clean --dry-run --yes
    [[ $output =~ caches\ +1\.[01]\ MB\ +1\.[01]\ MB ]]
    said "$PWD"
    run -2 sbx-net clean
    said 'add --yes'
    run -2 sbx-net clean --yes caches
    same "$(sbx-net clean --json | jq -c '[.dry_run, .kinds.caches.freed > 1e6]')" '[true,true]'
    open_terminal
    type_line 'sbx-net clean; echo "status $?"'
    shows 'Free these'
    type_line n
    shows 'status 1'
    same "$(count caches)" 1
    type_line 'clear; sbx-net clean'
    hides 'status 1'
    shows 'Free these'
    type_line y
    shows 'Freed 1.[01] MB'
    same "$(count caches) $(count logs)" '0 1'
    run -1 box -- test -e ~/.cache/file
}

@test "each kind goes only when named, and allowlists and indexes stay" {
    counts() { for kind in caches logs saved git-copies-1 profiles; do count "$kind"; done | xargs; }
    git init -q
    sbx-net allow --project good.test
    box --state ~/.agent -- sh -c 'echo token >~/.agent/login'
    write "$(state)/saved/$(records '.event == "start"' .run)/protect/file" text
    copies=$(count git-copies-1)
    same "$(counts)" "1 1 1 $copies 1"
    sbx-net clean --yes
    same "$(counts)" "0 1 1 $copies 1"
    sbx-net clean --yes --saved --project
    same "$(counts)" "0 1 0 $copies 1"
    sbx-net clean --yes --all
    same "$(counts)" '0 0 0 0 1'
    run -2 sbx-net clean --yes --agents --project
    sbx-net clean --yes --agents
    same "$(counts)" '0 0 0 0 0'
    (($(count writable-v1) > 0 && $(count project-index-1) > 0))
    sbx-net list | grep -q good.test
}

@test "read-only, closed and very deep folders go, and no link is followed" {
    write ~/outside/file text
    chmod 500 ~/outside
    box_python <<'END'
import os
os.chdir(os.path.expanduser("~/.cache"))
os.symlink(os.path.expanduser("~/outside"), "link")
os.mkfifo("fifo")
for name, mode in ("go", 0o555), ("closed", 0), ("unsearchable", 0o600), ("unlisted", 0o300):
    os.makedirs(name + "/inner")
    open(name + "/inner/file", "w").close()
    os.chmod(name + "/inner", mode)
    os.chmod(name, mode)
for _ in range(5000):
    os.mkdir("deep")
    os.chdir("deep")
os.chmod(os.path.expanduser("~/.cache"), 0o500)
END
    ln -s ~/outside "$(state)/caches/link"
    same "$(sbx-net clean --json --project | jq -c '[.items[] | select(.outcome == "free").partial]')" '[true]'
    same "$(find "$(state)/caches" -maxdepth 3 -name closed -printf %m -prune 2>/dev/null)" 0
    (ulimit -n 32 && sbx-net clean --yes)
    same "$(count caches) $(stat -c %a ~/outside) $(cat ~/outside/file)" '0 500 text'
}

@test "a cache with a mount in it is kept whole" {
    fill_cache
    write ~/outside/file text
    cache=$(dirname "$(find "$(state)/caches" -name file)")
    mkdir "$cache/mount"
    run -0 unshare -rm sh -c 'mount --bind ~/outside "$0/mount" && sbx-net clean --yes' "$cache"
    said 'something is mounted'
    test -e ~/outside/file -a -e "$cache/file"
    sbx-net clean --yes
    same "$(count caches)" 0
}

@test "what an interrupted clean left is removed by the next" {
    write "$(state)/profiles/.removing-1-claude/file" text
    run -0 sbx-net clean --yes
    said interrupted
    same "$(count profiles)" 0
}

@test "a live run keeps what it uses" {
    git init -q
    project_in ~/other
    start_box --state ~/.agent
    inside 'echo kept >~/.cache/file; echo kept >~/.agent/login'
    copies=$(count git-copies-1)
    run -0 sbx-net clean --yes --all --agents
    said 'a run may be using it'
    same "$(count caches) $(count logs) $(count git-copies-1)" "1 1 $copies"
    same "$(inside 'cat ~/.cache/file ~/.agent/login' | xargs)" 'kept kept'
    stop_box
    sbx-net clean --yes --all --agents
    same "$(count caches) $(count logs) $(count git-copies-1) $(count profiles)" '0 0 0 0'
}

@test "a run that starts during the question keeps its cache, also with a log of its own" {
    fill_cache
    open_terminal
    type_line 'sbx-net clean'
    shows 'Free these'
    start_box --log ~/log
    type_line y
    shows 'came into use'
    inside 'test -s ~/.cache/file'
    stop_box
}

@test "a project that is gone is told from one that was moved or is unreachable" {
    git init -q ~/gone
    for name in gone moved renamed disk/unmounted; do project_in ~/$name; done
    fill_cache
    rm -rf ~/gone ~/disk/unmounted
    mv ~/renamed ~/renamed-2
    mv ~/moved ~/project/inner
    (cd inner && sbx-net allow --project good.test)
    same "$(outcomes caches)" 'gone:gone:free moved:moved:keep project:present:free renamed:moved:keep unmounted:unreachable:keep'
    run -0 sbx-net clean --yes --gone
    said "$HOME/gone (gone)"
    said 'looks gone too'
    said "$HOME/renamed (moved to $HOME/renamed-2)"
    said 'is its disk mounted'
    same "$(count caches) $(count git-copies-1) $(count logs)" '4 0 5'
    sbx-net clean --yes --project-at ~/disk/unmounted
    same "$(count caches)" 3
    sbx-net clean --yes --missing
    same "$(outcomes caches)" project:present:free
}

@test "with no index, a project is learnt from the logs, and is otherwise never taken for gone" {
    git init -q ~/old
    project_in ~/old/subfolder
    rm -rf ~/old "$(state)"/{project-index-1,git-copies-1}
    sed -i 's/,"project":"[^"]*"//' "$LOGS"/*
    same "$(outcomes caches --gone)" old:gone:free
    rm "$LOGS"/*
    same "$(outcomes caches --missing)" '?:unknown:keep'
    same "$(outcomes caches --project-at ~/old)" old:gone:free
}

@test "--older-than goes by the last write, and names stay text" {
    project_in ~/$'old\e[2J'
    find "$(state)" -exec touch -h -d '40 days ago' {} +
    fill_cache
    run -2 sbx-net clean --older-than 30
    run -0 sbx-net clean --yes --caches --logs --older-than 30d
    said 'old\x1b[2J'
    same "$(outcomes caches) $(count logs)" 'project:present:free 1'
}

@test "snapshots go when they expire or are named, but never a live run's" {
    head -c 1M /dev/urandom >first
    box --quiet --snapshot on -- rm first
    same "$(outcomes snapshots)" project:present:keep
    same "$(outcomes snapshots --snapshots --older-than 1d)" project:present:keep
    write "$CONFIG" '[filesystem]' 'snapshot-keep = 1ms,5G'
    same "$(outcomes snapshots)" project:present:free
    rm "$CONFIG"
    echo text >second
    start_box --snapshot on
    inside 'rm second'
    same "$(sbx-net clean --snapshots --yes --json | jq '.freed > 1e6')" true
    stop_box
    sbx-net undo --yes
    same "$(ls)" second
    sbx-net clean --yes --snapshots
    same "$(count snapshots-1)" 0
    run -2 sbx-net undo --yes
}

@test "a damaged store can be freed, and a gone project's snapshots go by default" {
    project_in ~/gone --snapshot on
    fill_cache --snapshot on
    rm -r ~/gone
    sbx-net clean --yes
    same "$(outcomes snapshots)" project:present:keep
    for index in "$(state)"/snapshots-1/*/index.sqlite; do head -c 8k /dev/urandom >"$index"; done
    sbx-net clean --yes --snapshots
    same "$(count snapshots-1)" 0
    fill_cache --snapshot on
}
