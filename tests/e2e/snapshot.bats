#!/usr/bin/env bats
# When a run takes snapshots, what they cover, and what a hostile tree cannot do to them.
# shellcheck disable=SC2016
load common
load screen
load snapshot

@test "snapshots are on under a profile and otherwise off, unless the option says" {
    box -- touch one
    same "$(snapshot_kinds)" ''
    box --profile claude --snapshot off -- touch two
    same "$(snapshot_kinds)" ''
    run -2 undo
    said snapshot
    [[ ! -e ~/.local/state/sbx-net/snapshots-1 ]]
    box --profile claude -- touch three
    same "$(snapshot_kinds)" 'before after'
    recorded 'touch four'
    same "$(snapshot_kinds)" 'before after'
    undo
    same "$(echo *)" 'one three two'
}

@test "a run that takes no snapshot loads neither SQLite nor zstd" {
    for setting in off on; do
        ASAN_OPTIONS=detect_leaks=0 strace -fqo ~/$setting -e trace=openat sbx-net run --snapshot $setting -- true
    done
    for library in libsqlite3 libzstd; do
        grep -q $library ~/on
        run -1 grep $library ~/off
    done
}

@test "the exit summary and the log count the changes, and a run with none says nothing" {
    touch changed{1,2} removed{1,2,3} kept
    run -0 recorded true
    same "$output" ''
    run -7 recorded 'touch new; echo text | tee changed1 >changed2; rm removed*; exit 7'
    same "${#lines[@]}" 1
    said 'sbx-net diff'
    said 'sbx-net undo'
    same "$(records '.event == "snapshot"' '.kind, .files')" $'before 6\nafter 4'
    same "$(records '.kind == "after"' '.added, .modified, .deleted, .bytes')" '1 2 3 10'
    run -0 recorded 'rm new' --quiet
    same "$output" ''
}

@test "a snapshot is taken in mid-run only if something changed" {
    start_box --snapshot on --snapshot-every 100ms
    snapshot_of 'mkdir one'
    inside 'sleep 0.5' # The passing of time is the subject: several intervals go by with no change.
    snapshot_of 'mkdir two'
    stop_box
    same "$(snapshot_kinds)" 'before during during after'
}

@test "what can be rebuilt, and what is excluded, is skipped, listed and left alone" {
    new_repository
    write target/CACHEDIR.TAG 'Signature: 8a477f597d28d172789f06886806bc55'
    write .venv/pyvenv.cfg 'home = /usr/bin'
    skipped=(node_modules src/node_modules .venv target data)
    for folder in "${skipped[@]}" build; do write "$folder/file" old; done
    recorded "for folder in ${skipped[*]} build; do echo new >\$folder/file; done" --snapshot-exclude data
    same "$(records '.kind == "before"' .skipped)" 5
    run -0 undo
    for folder in "${skipped[@]}"; do
        said "$folder"
        holds "$folder/file" new
    done
    holds build/file old
}

@test "a folder that only looks rebuildable is covered" {
    new_repository
    write node_modules/patched old
    git add node_modules
    write notes/CACHEDIR.TAG 'no signature'
    write venv/notes old
    write src/node_modules 'a file'
    before=$(listing)
    recorded 'rm -r node_modules notes venv src'
    undo
    tree_is "$before"
}

@test "a run cannot hide its changes by marking a folder as a cache" {
    write src/code old
    before=$(listing)
    recorded 'echo new >src/code; for folder in . src; do
        echo "Signature: 8a477f597d28d172789f06886806bc55" >$folder/CACHEDIR.TAG; touch $folder/pyvenv.cfg; done'
    after=$(listing)
    undo
    tree_is "$before"
    redo
    tree_is "$after"
}

@test "undo keeps a skipped folder inside a folder that the run made" {
    recorded 'mkdir -p app/node_modules; touch app/index.js app/node_modules/module'
    undo
    same "$(find app -type f)" app/node_modules/module
}

@test "a snapshot follows no link, and opens no FIFO or socket" {
    write ~/outside/file 'not in the workspace'
    ln -s ~/outside folder-link
    ln -s ~/outside/file file-link
    mkfifo fifo
    python3 -Sc 'import socket; socket.socket(socket.AF_UNIX).bind("socket")'
    echo 12345 >plain
    before=$(listing)
    ASAN_OPTIONS=detect_leaks=0 strace -fqyo ~/trace -e trace=openat,openat2 sbx-net run --snapshot on -- true
    grep -q '= [0-9]*<.*/plain>' ~/trace
    same "$(grep -v O_PATH ~/trace | grep -E '= [0-9]+<.*/(outside.*|fifo|socket)>')" ''
    recorded 'rm fifo plain *-link'
    undo
    tree_is "$before"
}

@test "a snapshot crosses no mount, not even one of the same file system" {
    mkdir other bound plain ~/source
    run -0 unshare -Urm sh -ec 'mount -t tmpfs tmpfs other; mount --bind ~/source bound
        echo old | tee other/file bound/file >plain/file
        sbx-net run --snapshot on -- sh -c "echo new | tee */file"
        sbx-net undo --yes
        echo $(cat other/file bound/file plain/file)'
    same "${lines[-1]}" 'new new old'
    same "$(records '.kind == "before"' '.files, .skipped')" '1 2'
}

@test "a change that keeps size and mtime is seen, also through a mapping" {
    write ~/project/change.py 'import mmap, os' 'for name in "written", "mapped":' \
        '    old = os.stat(name); file = open(name, "r+b", 0)' \
        '    if name == "written": file.write(b"new")' \
        '    else: view = mmap.mmap(file.fileno(), 0); view[0]; view[:3] = b"new"' \
        '    if os.stat(name).st_mtime_ns != old.st_mtime_ns: os.utime(name, ns=(old.st_atime_ns, old.st_mtime_ns))'
    for place in true use_disk; do
        $place
        echo old | tee written >mapped
        touch -d yesterday written mapped
        recorded true
        recorded "python3 -S -" <~/project/change.py
        same "$(cat written mapped | xargs)" 'new new'
        same "$(records '.kind == "after"' .modified)" 2
        undo
        same "$(cat written mapped | xargs)" 'old old'
    done
}

@test "a second write through a mapping is seen, though the kernel gives it no new time" {
    use_disk
    echo one >file
    start_box --snapshot on --snapshot-every 100ms
    write ~/project/map.py 'import mmap, os, time' 'file = open("file", "r+b"); view = mmap.mmap(file.fileno(), 0)' \
        'view[:3] = b"two"; open("started", "w")' 'while not os.path.exists("go"): time.sleep(0.02)' \
        'view[:3] = b"six"; open("done", "w")'
    inside "python3 -Sc '$(cat ~/project/map.py)' &"
    eventually test -e started
    # Only a file that has been left alone for a while can be taken as unchanged.
    eventually sh -c 'test $(($(date +%s) - $(stat -c %Z file))) -ge 3'
    snapshot_of 'mkdir marker'
    touch go
    eventually test -e 'done'
    stop_box
    undo
    holds file one
    redo
    holds file six
}

@test "a tree that changes while it is read gives a snapshot, and nothing from outside" {
    write ~/outside/secret 'not in the workspace'
    write kept old
    before=$(listing)
    start_box --snapshot on --snapshot-every 20ms
    inside "while :; do mkdir x; seq 9999 >x/secret; : >x/secret; rm -r x; ln -s ~/outside x; rm x; mkfifo x; rm x; done &"
    eventually has_more_snapshots 8
    stop_box
    same "$(grep -v 'sbx-net undo' ~/notices)" ''
    hash=$(sha256sum <~/outside/secret)
    sqlite3 "$(store)/index.sqlite" .dump >~/dump
    grep -qi "$(sha256sum <kept | cut -c -64)" ~/dump
    run -1 grep -ci "${hash::64}" ~/dump
    undo
    tree_is "$before"
}

@test "past a limit the run does not start, and the message names the limit and the way out" {
    truncate -s 1T huge
    run -125 recorded 'touch started'
    said huge
    said '8 GiB'
    said --snapshot-exclude
    said '--snapshot off'
    mkdir -p "$(printf 'deep/%.0s' {1..300})"
    run -125 recorded 'touch started' --snapshot-exclude huge
    said 256
    said --snapshot-exclude
    [[ ! -e started ]]
    recorded 'touch started' --snapshot-exclude huge --snapshot-exclude deep
    [[ -e started ]]
}

@test "a signal stops the first snapshot, and the command does not start" {
    recorded true
    # Holding the store's lock makes the snapshot last.
    exec 8<"$(echo ~/.local/state/sbx-net/snapshots-1/project-*)"
    flock 8
    sbx-net run --snapshot on -- touch started 2>~/notices 3>&- 8>&- &
    BOX=$!
    eventually grep -q waiting ~/notices
    kill -TERM "$BOX"
    eventually nothing_left
    [[ ! -e started ]]
    exec 8>&-
    recorded 'touch started'
    [[ -e started ]]
}

@test "holes and the number of files meet their limits" {
    truncate -s 3G sparse
    run -125 recorded true
    said 'limit of 2 GiB for the holes'
    truncate -s 3M sparse
    recorded true
    # In a folder whose path has 51,000 bytes, each entry counts 200 times.
    python3 -c 'import os
for _ in range(200): os.mkdir("d" * 255); os.chdir("d" * 255)
for name in range(5000): os.mknod(str(name))'
    run -125 recorded true
    said 'limit of 1000000 files'
}

@test "a run that goes past a limit can still be undone" {
    write file old
    write replaced old
    run -0 recorded 'rm file; truncate -s 1T huge replaced; mkdir -p $(printf "deep/%.0s" $(seq 300))'
    run -0 undo
    said replaced.unsaved
    holds file old
    same "$(head -c 99 replaced)" old
    same "$(stat -c %s replaced.unsaved)" $((1 << 40))
}

@test "a slow snapshot shows its progress, and a quick one does not" {
    mkdir folder{1..6}
    touch folder{1..6}/file
    open_terminal
    type_line 'clear; sbx-net run --snapshot on -- echo started; echo "status $?"'
    shows '^status 0'
    not_on_screen sbx-net:
    type_line 'clear; strace -fqo /dev/null -e inject=getdents64:delay_exit=200ms sbx-net run --snapshot=on -- true'
    shows 'sbx-net: .*snapshot'
}
