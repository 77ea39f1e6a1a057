#!/usr/bin/env bats
# What a release stored, and what scripts asked of it, still works. tests/formats/save makes the fixtures.
# shellcheck disable=SC2317 # for_each_format calls the checks
load common
load snapshot
load ../formats/queries

# Runs a function once for each released format, in a copy of the home that it saved.
for_each_format() {
    for SAVED in /mnt/tests/formats/[0-9]*; do
        rm -rf "$SAVED_HOME"
        cp -r "$SAVED/home" "$SAVED_HOME"
        HOME=$SAVED_HOME LOGS=$SAVED_HOME/.local/state/sbx-net/logs
        cd "$HOME/project" || return
        "$1"
    done
}

values() { jq -c 'paths(scalars | true) as $path | [$path, getpath($path)]' | sort; }

# Fails, and prints them, if the first file has lines that the second lacks.
has_all_lines() { same "$(comm -23 "$1" "$2")" ''; }

@test "saved rules, trust and logs give the answers that they gave, with the same fields and statuses" {
    check() {
        for query in "${!STABLE_QUERIES[@]}"; do
            has_all_lines <(values <"$SAVED/answers/$query.json") <(answer "$query" | values)
        done
        for query in "${!VARYING_QUERIES[@]}"; do
            has_all_lines "$SAVED/answers/$query.fields" <(answer "$query" | fields)
        done
        run -0 sbx-net log --all
        [[ $output != *damaged* ]]
        same "$((${#lines[@]} - 1))" "$(cat "$LOGS"/* | grep -vc '"event":"request-start"')"
    }
    for_each_format check
}

@test "every released option is still there" {
    check() { has_all_lines "$SAVED/options" <(options); }
    for_each_format check
}

@test "saved settings, state and caches apply to a run, and it leaves the settings as they are" {
    check() {
        # shellcheck disable=SC2016
        run -0 box --profile claude -- sh -c 'echo $TEAM; cat ~/.claude/history.jsonl ~/.cache/entry app/*/page.ts'
        same "$(xargs <<<"$output")" 'blue remembered cached text'
        for file in notes.txt local.env; do
            run -1 box -- cat "$file"
            box --read "$file" -- cat "$file"
        done
        run -1 box -- touch 'app/[id]/page.ts'
        box -- touch 'app/[id]/other.ts'
        diff -r "$SAVED/home/.config" ~/.config
    }
    for_each_format check
}

@test "the same run writes records with the same fields" {
    shapes() { jq -c 'select(.event != "dns" or .verdict == "deny") | {(.event + "-" + (.verdict // "")): .}' "$1" | fields; }
    check() {
        saved=("$LOGS"/*)
        busy_run
        now=("$LOGS"/*)
        [[ ${saved[-1]} != "${now[-1]}" ]]
        has_all_lines <(shapes "${saved[-1]}") <(shapes "${now[-1]}")
        same "$(records '.event == "request"' .v | wc -l)" "$(grep -c '"event":"request"' "${saved[-1]}")"
    }
    for_each_format check
}

@test "saved snapshots can be redone and undone, also after a new run" {
    for archive in /mnt/tests/formats/snapshots-*.tar.gz; do
        rm -rf "$SAVED_HOME"
        mkdir "$SAVED_HOME"
        HOME=$SAVED_HOME
        tar -xzpf "$archive" -C ~
        cd ~/project
        saved_run=$(LOGS=~/.local/state/sbx-net/logs latest_run)
        redo
        tree_is "$(cat ~/after)"
        recorded true --snapshot-keep 36500d
        undo "$saved_run"
        tree_is "$(cat ~/before)"
    done
}
