#!/usr/bin/env bats
# `undo` and `redo` on plain files. undo-git.bats has repositories, and undo-property.bats random trees.
# shellcheck disable=SC2016
load common
load screen
load snapshot

# A run that changes one file, removes one and adds one. Sets BEFORE and AFTER.
small_run() {
    write changed old
    write folder/removed old
    write untouched old
    BEFORE=$(listing)
    recorded 'echo new >changed; rm folder/removed; echo new >added'
    AFTER=$(listing)
}

@test "--dry-run shows the plan, and with no terminal only --yes acts" {
    small_run
    run -0 sbx-net undo --dry-run
    for name in changed folder/removed added; do said $name; done
    not_said untouched
    run -2 sbx-net undo <<<y
    said --yes
    tree_is "$AFTER"
    undo
    tree_is "$BEFORE"
    run -2 sbx-net redo <<<y
    tree_is "$BEFORE"
    redo
    tree_is "$AFTER"
}

@test "on a terminal undo and redo show the plan and ask" {
    small_run
    open_terminal
    for step in "undo::1:$AFTER" "undo:n:1:$AFTER" "undo:y:0:$BEFORE" "redo:n:1:$BEFORE" "redo:y:0:$AFTER"; do
        IFS=: read -r command reply expected _ <<<"$step"
        type_line "sbx-net $command; echo \"status \$?\""
        shows '\[y/N\]'
        on_screen folder/removed
        type_line "$reply"
        shows "^status $expected"
        tree_is "${step#*:*:*:}"
        type_line clear
        hides status
    done
}

@test "an edit made while the question waits is not lost" {
    small_run
    open_terminal
    type_line 'sbx-net undo; echo "status $?"'
    shows '\[y/N\]'
    write changed mine
    type_line y
    shows '^status 1'
    holds changed mine
}

@test "a second undo changes nothing, and redo still returns" {
    small_run
    undo
    undo
    tree_is "$BEFORE"
    redo
    tree_is "$AFTER"
}

@test "each kind of later change to a path is a conflict: status 1, the path named, nothing changed" {
    small_run
    for conflict in 'changed:echo mine >changed' 'changed:chmod +x changed' 'changed:rm changed' \
        'added:echo mine >added' 'folder/removed:echo mine >folder/removed' 'added:rm added; mkdir added'; do
        cp -a . ~/copy
        eval "${conflict#*:}"
        edited=$(listing)
        run -1 undo
        said "${conflict%%:*}"
        said --force
        tree_is "$edited"
        rm -r ./*
        mv ~/copy/* .
    done
    undo
    tree_is "$BEFORE"
}

@test "--force overrides a conflict, and redo brings the user's edit back" {
    small_run
    write changed mine
    edited=$(listing)
    undo --force
    tree_is "$BEFORE"
    redo
    tree_is "$edited"
}

@test "later work on other paths stays, through undo and redo" {
    write changed old
    write untouched old
    recorded 'echo new >changed; mkdir made; touch made/by-run'
    write untouched mine
    write later mine
    undo
    same "$(cat changed untouched later | xargs)" 'old mine mine'
    write latest mine
    redo
    same "$(cat changed untouched later latest | xargs)" 'new mine mine mine'
    write made/by-user mine
    run undo
    holds made/by-user mine
}

@test "redo stops at an edit made since the undo" {
    small_run
    undo
    write changed mine
    edited=$(listing)
    run -1 redo
    said changed
    tree_is "$edited"
    write changed old
    redo
    tree_is "$AFTER"
}

@test "paths after -- limit the undo, and count from the current folder" {
    small_run
    write added mine
    (cd folder && undo -- removed)
    same "$(cat changed folder/removed added | xargs)" 'new old mine'
    undo -- "$PWD/changed"
    holds changed old
    run -2 undo -- ../elsewhere
    run -1 undo -- added
    redo
    same "$(cat changed folder/removed | xargs)" 'new old'
    redo
    [[ ! -e folder/removed ]]
}

@test "one file comes back from a folder that the run removed" {
    write a/b/wanted old
    write a/b/other old
    recorded 'rm -r a'
    undo -- a/b/wanted
    same "$(find a -type f)" a/b/wanted
    undo
    holds a/b/other old
}

@test "an earlier run is undone by its name, and other projects' runs are not the default" {
    recorded 'echo one >one'
    first=$(latest_run)
    recorded 'echo two >two'
    mkdir ~/other
    (cd ~/other && recorded 'touch other')
    run -2 undo no-such-run
    said no-such-run
    undo "$first"
    same "$(echo *)" two
    undo
    same "$(ls -A)$(ls -A ~/other)" other
}

@test "undo writes through no link that the run planted" {
    write ~/outside/file outside
    chmod 600 ~/outside/file
    outside=$(listing ~/outside)
    write folder/file old
    write file old
    write dangling old
    before=$(listing)
    recorded 'rm -r *; ln -s ~/outside folder; ln -s ~/outside/file file; ln -s ~/outside/new dangling'
    undo -- folder/file
    holds folder/file old
    tree_is "$outside" ~/outside
    redo
    undo
    tree_is "$before"
    redo
    tree_is "$outside" ~/outside
    same "$(readlink folder)" ~/outside
}

@test "undo changes neither the content nor the mode of a hard link's other name" {
    write content old
    write mode same
    write ~/outside/content outside
    write ~/outside/mode same
    chmod 600 ~/outside/mode
    before=$(listing) outside=$(listing ~/outside)
    start_box --snapshot on
    ln -f ~/outside/* .
    stop_box
    undo
    tree_is "$before"
    tree_is "$outside" ~/outside
}

@test "a workspace that has become a link is not followed" {
    mkdir inner ~/outside
    write inner/file old
    (cd inner && recorded 'rm file')
    name=$(latest_run)
    rmdir inner
    ln -s ~/outside inner
    run -1 undo "$name"
    undo --force "$name"
    same "$(ls -A ~/outside)" ''
    holds inner/file old
}

@test "a run that closes the workspace itself is undone" {
    write file old
    before=$(listing)
    recorded 'echo new >file; chmod 0 file .'
    name=$(latest_run)
    cd
    undo "$name"
    tree_is "$before" project
}

@test "undo and redo refuse while a run is live there, even one with no snapshots" {
    small_run
    mkdir ~/other
    for command in undo redo; do
        current=$(listing)
        cd folder
        start_box
        cd ~/project
        run -1 $command --force
        said "$(latest_run)"
        tree_is "$current"
        stop_box
        cd ~/other
        start_box
        cd ~/project
        $command
        stop_box
    done
    tree_is "$AFTER"
}

@test "after a killed run undo works, and says that later edits look like the run's" {
    write file old
    before=$(listing)
    start_box --snapshot on
    inside 'rm file; touch new'
    run -1 undo
    kill_box
    write later mine
    edited=$(listing)
    run -0 undo
    said 'cannot tell'
    tree_is "$before"
    redo
    tree_is "$edited"
}

@test "a run that a signal or its time limit ends still gets its last snapshot" {
    run -124 recorded 'touch one; sleep 60' --timeout 300ms
    same "$(snapshot_kinds)" 'before after'
    start_box --snapshot on
    inside 'touch two'
    kill -TERM "$BOX"
    wait "$BOX" || true
    same "$(snapshot_kinds)" 'before after'
    run -0 undo
    not_said 'cannot tell'
}

@test "--at returns to the last snapshot at or before that time" {
    touch state
    start_box --snapshot on --snapshot-every 50ms
    one=$(snapshot_of 'mkdir first')
    two=$(snapshot_of 'mkdir second')
    inside 'mkdir third; rm state'
    stop_box
    undo --at "$two"
    same "$(echo *)" 'first second state'
    redo
    same "$(echo *)" 'first second third'
    undo --at "$one"
    same "$(echo *)" 'first state'
    undo
    same "$(echo *)" state
    for time in nonsense 25:61 '2001-01-01 10:00' 9d; do run -2 undo --at "$time"; done
}

@test "a file name cannot send an escape sequence through the plan or a conflict" {
    recorded 'echo new >"$(printf "a\033]0;title\007\nb")"'
    run -0 sbx-net undo --dry-run
    said title
    not_said $'\e'
    echo mine >a*b
    run -1 undo
    said title
    not_said $'\e'
}
