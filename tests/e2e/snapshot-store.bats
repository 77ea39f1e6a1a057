#!/usr/bin/env bats
# The store of snapshots: who can reach it, how it is bounded, and what happens when it is full or damaged.
# shellcheck disable=SC2016
load common
load snapshot

store_kib() { du -sk "$(store)" | cut -f 1; }

# Runs a script with the stores on a file system of 2 MiB.
with_small_store() {
    mkdir -p ~/.local/state/sbx-net/snapshots-1
    unshare -Urm sh -ec 'mount -t tmpfs -o size=2m,mode=700 tmpfs ~/.local/state/sbx-net/snapshots-1; eval "$0"' "$1"
}

@test "the store is private, and hidden even from a run that may read the state folder" {
    write file text
    (umask 0 && recorded true)
    same "$(stat -c %a "$(store)")" 700
    write ~/.local/state/other visible
    for setting in on off; do
        run -0 box --snapshot $setting --read ~/.local/state -- sh -c \
            'cat ~/.local/state/other; find ~/.local/state -name "index.sqlite*"; rm -rf "$0"; true' "$(store)"
        said visible
        not_said index.sqlite
    done
    [[ -s $(store)/index.sqlite ]]
}

@test "a project's runs share one store, which holds equal content once and compresses it" {
    new_repository
    head -c 2M /dev/urandom >random
    seq 400000 | sed 's/.*/the same line/' >text
    recorded true
    first=$(store_kib)
    ((first > 2048 && first < 3072))
    recorded 'cp random src/copy'
    cd src
    recorded 'mv copy moved'
    same "$(store | wc -l)" 1
    (($(store_kib) < first + 1024))
}

@test "snapshot-keep removes the oldest runs when the store is too large" {
    for keep in 1G 1M; do
        mkdir ~/$keep
        cd ~/$keep
        runs=()
        for _ in 1 2 3 4; do
            recorded 'head -c 1500k /dev/urandom >file' --snapshot-keep $keep
            runs+=("$(latest_run)")
        done
        expected=0
        [[ $keep == 1G ]] || expected=2
        run "-$expected" sbx-net undo --dry-run --force "${runs[0]}"
        undo
    done
    sizes=$(du -sk ~/.local/state/sbx-net/snapshots-1/1[GM]-* | cut -f 1 | xargs)
    ((${sizes% *} > ${sizes#* } + 1000))
}

@test "snapshot-keep removes runs that are too old" {
    recorded 'touch one'
    old=$(latest_run)
    recorded 'touch two' --snapshot-keep 1d
    sbx-net undo --dry-run "$old"
    sleep 1 # The passing of time is the subject.
    recorded 'touch three' --snapshot-keep 1s
    run -2 sbx-net undo --dry-run "$old"
    undo
    same "$(echo *)" 'one two'
}

@test "nothing that the command writes, and no other run, evicts the snapshot from before it" {
    head -c 1500k /dev/urandom >precious
    before=$(listing)
    start_box --snapshot on --snapshot-every 50ms --snapshot-keep 1s,1M
    live=$(latest_run)
    for _ in 1 2 3; do snapshot_of 'head -c 1500k /dev/urandom >/tmp/new; mv /tmp/new precious'; done
    for _ in 1 2 3; do recorded true --snapshot-keep 1s,1M; done
    stop_box
    undo "$live"
    tree_is "$before"
}

@test "with a full store the run does not start, and the message names the way out" {
    head -c 3M /dev/urandom >large
    run -0 with_small_store 'exits 125 sbx-net run --snapshot on -- touch refused
        sbx-net run --snapshot on --snapshot-exclude large -- touch started'
    [[ ${output,,} =~ 'no space left'|'disk is full' ]]
    said '--snapshot off'
    same "$(echo *)" 'large started'
}

@test "a command that fills the store keeps its status, and can be undone when there is room" {
    write file old
    run -0 with_small_store 'exits 7 sbx-net run --snapshot on -- sh -c "rm file; head -c 3M /dev/urandom >large; exit 7"
        exits 1 sbx-net undo --yes
        test -s large
        mount --options-mode ignore -o remount,size=20m ~/.local/state/sbx-net/snapshots-1
        sbx-net undo --yes
        test "$(cat *)" = old
        sbx-net redo --yes'
    same "$(stat -c '%n %s' ./*)" './large 3145728'
}

@test "an undo that fills the workspace's disk fails, and completes when there is room" {
    run -0 unshare -Urm sh -ec 'mount -t tmpfs -o size=2m tmpfs "$PWD"; cd "$PWD"
        head -c 1500k /dev/urandom | tee ~/copy >large
        sbx-net run --snapshot on -- sh -c "echo new >large"
        head -c 1M /dev/zero >filler
        exits 1 sbx-net undo --yes
        test "$(cat large)" = new
        rm filler
        sbx-net undo --yes
        cmp large ~/copy
        ls -A'
    said 'No space left on device'
    same "${lines[-1]}" large
    same "$(grep -c '^\.' <<<"$output")" 0
}

@test "a store of a newer format is refused, and left as it is" {
    write file old
    recorded 'rm file'
    version=$(sqlite3 "$(store)/index.sqlite" 'PRAGMA user_version')
    sqlite3 "$(store)/index.sqlite" 'PRAGMA user_version = 99'
    before=$(sqlite3 "$(store)/index.sqlite" .dump)
    fails undo
    said newer
    run -125 recorded 'touch started'
    said newer
    same "$(sqlite3 "$(store)/index.sqlite" .dump)" "$before"
    sqlite3 "$(store)/index.sqlite" "PRAGMA user_version = $version"
    undo
    same "$(cat ./*)" old
}

@test "a damaged object is never restored" {
    head -c 2M /dev/urandom | tee ~/copy >large
    recorded 'echo new >large'
    object=$(find "$(store)/objects" -type f)
    cp "$object" ~/object
    chmod u+w "$object"
    printf damage | dd of="$object" bs=1 seek=100000 conv=notrunc status=none
    run -1 undo
    said damaged
    said large
    same "$(ls -A) $(cat large)" 'large new'
    cp ~/object "$object"
    undo
    cmp large ~/copy
}

@test "an index that is no database stops the run, and is named" {
    recorded 'touch file'
    yes | head -c 8k >"$(store)/index.sqlite"
    rm -f "$(store)"/index.sqlite-*
    run -125 recorded 'touch started'
    said "$(basename "$(store)")"
    fails undo
    same "$(echo *)" file
}
