#!/usr/bin/env bats
# Changing allowlists, and how live runs follow.
load common

rules() { grep -v '^#' "$ALLOWLIST" | paste -sd '|'; }
reloads() { records '.event == "reload"' .outcome | xargs; }
reloaded() { [[ $(reloads) == "$1" ]]; }
fetches() { inside "curl -sf http://$1/" >/dev/null; }

@test "the first allow keeps the default, and no line is written twice" {
    sbx-net allow Good.Test. https://six.test/ db.test:5432 private good.test
    sbx-net allow good.test:443,80
    sbx-net deny bad.test
    same "$(rules)" '@default|good.test|six.test:443|db.test:5432 private|!bad.test'
    sbx-net remove '!bad.test' @default GOOD.test
    same "$(rules)" 'six.test:443|db.test:5432 private'
}

@test "a bad rule, a bad file or a missing line changes nothing" {
    printf 'good.test\n!bad.test\n' >"$ALLOWLIST"
    for rule in 'a b' $'a.test\nb.test' '!a.test' '# note' 127.0.0.1; do
        run -2 sbx-net allow six.test "$rule"
    done
    run -1 sbx-net remove good.test bad.test
    echo 'no/good' >>"$ALLOWLIST"
    run -2 sbx-net allow six.test
    said "$ALLOWLIST:3"
    same "$(rules)" 'good.test|!bad.test|no/good'
}

@test "an edit keeps comments, order, line endings, mode and a link" {
    mkdir ~/dotfiles
    printf '\xef\xbb\xbfold.test\r\n# mine\r\n\r\n  Z.test # why\r\na.test' >~/dotfiles/list
    chmod 640 ~/dotfiles/list
    ln -s ~/dotfiles/list "$ALLOWLIST"
    sbx-net allow good.test
    sbx-net remove old.test
    cmp "$ALLOWLIST" <(printf '\xef\xbb\xbf# mine\r\n\r\n  Z.test # why\r\na.test\r\ngood.test\r\n')
    [[ -L $ALLOWLIST ]]
    same "$(stat -c %a ~/dotfiles/list) $(ls -A ~/dotfiles)" '640 list'
}

@test "allow warns when a deny rule overrides it" {
    sbx-net deny .bad.test
    run -0 sbx-net allow a.bad.test
    said "has no effect: '!.bad.test'"
    run -0 sbx-net allow good.test
    same "$output" "Added good.test to $ALLOWLIST"
}

@test "50 allow calls at once lose no line" {
    seq 50 | xargs -P 50 -I{} sbx-net allow n{}.test
    same "$(grep -c '^n[0-9]*\.test$' "$ALLOWLIST") $(grep -c ^@default "$ALLOWLIST")" '50 1'
}

@test "a kill at any system call of an edit leaves the old or the new file" {
    for call in flock unlink write fchmod fsync rename exit_group; do
        echo old.test >"$ALLOWLIST"
        run -137 strace -o /dev/null -e "inject=/^$call:signal=KILL" sbx-net allow new.test
        expected=old.test
        [[ $call != exit_group ]] || expected+='|new.test'
        same "$call $(rules)" "$call $expected"
    done
    same "$(ls -A "${ALLOWLIST%/*}")" allowlist
}

@test "a project's rules hold in its subfolders and worktrees, and nowhere else" {
    git init -q
    git -c user.name=a -c user.email=a@good.test commit -q --allow-empty -m x
    git worktree add -q ~/tree
    mkdir sub ~/other
    env -C sub sbx-net allow --project good.test
    for folder in . sub ~/tree; do sbx-net explain --workspace "$folder" good.test; done
    box -- curl -sf https://good.test/
    run -1 sbx-net explain --workspace ~/other good.test
    same "$(git status --short)" ''
    same "$(sbx-net list --project | awk '{ print $1 }')" good.test
}

@test "a command cannot join another project, or shed its own project's deny rules" {
    git init -q
    git -c user.name=a -c user.email=a@good.test commit -q --allow-empty -m x
    git worktree add -q ~/tree
    sbx-net allow --project good.test
    sbx-net deny --project pypi.org
    mkdir sub ~/other
    box --workspace ~/other -- cp ~/tree/.git .git
    run -1 sbx-net explain --workspace ~/other good.test
    sbx-net explain --workspace ~/other pypi.org
    box --workspace sub -- git init -q
    run -1 sbx-net explain --workspace sub pypi.org
}

@test "list shows each rule with its source, as a valid allowlist" {
    printf '\ngood.test\n@gitlab\n' >"$ALLOWLIST"
    sbx-net list --deny bad.test >~/copy
    same "$(xargs <~/copy)" "good.test # $ALLOWLIST:2 gitlab.com # @gitlab:2 !bad.test # --deny:1"
    sbx-net check ~/copy
    same "$(sbx-net list --json | jq -c '.[1]')" '{"text":"gitlab.com","verdict":"allow","source":"@gitlab","line":2}'
}

@test "edit saves a valid draft, and keeps an invalid or outdated one aside" {
    EDITOR="sed -i '\$a good.test'" sbx-net edit
    same "$(rules)" '@default|good.test'
    EDITOR="sed -i '\$a no/good'" run -1 sbx-net edit
    grep no/good "${output##* }"
    EDITOR="sbx-net allow six.test; sed -i '\$a lost.test'" run -1 sbx-net edit
    said 'changed while you were editing'
    grep lost.test "${output##* }"
    EDITOR=false run -1 sbx-net edit
    same "$(rules)" '@default|good.test|six.test'
}

@test "check warns about dead and very broad rules" {
    printf '%s\n' .good.test a.good.test a.good.test:22 bad.test '!bad.test' .com .github.io >list
    run -0 sbx-net check --json list
    same "$(jq -c '[.warnings[].line]' <<<"$output")" '[2,4,6,7]'
}

@test "a live run follows allow, deny, remove and an editor that saves by rename" {
    start_box
    run -22 fetches good.test
    sbx-net allow good.test
    eventually fetches good.test
    sbx-net deny --project good.test
    eventually reloaded 'applied applied'
    run -22 fetches good.test
    sbx-net remove --project '!good.test'
    eventually fetches good.test
    mv "$ALLOWLIST" ~/backup && echo bad.test >"$ALLOWLIST"
    eventually fetches bad.test
    run -22 fetches good.test
    same "$(cat ~/notices)" ''
}

# The passing of time is the subject here: a run polls its files four times a second, and a poll that
# rightly applies nothing leaves no trace to wait for.
outlast_several_polls() { sleep 1; }

@test "a file that is still being written is not applied" {
    printf '.good.test\n!a.good.test\n' >"$ALLOWLIST"
    start_box
    exec 8>"$ALLOWLIST"
    echo .good.test >&8
    outlast_several_polls
    run -22 fetches a.good.test
    printf '!a.good.test\nbad.test\n' >&8
    exec 8>&-
    eventually fetches bad.test
    same "$(reloads)" applied
}

@test "a broken, vanished or exposed file keeps the old rules, and says so" {
    echo good.test >"$ALLOWLIST"
    start_box
    printf 'bad.test\nno/good\n' >"$ALLOWLIST"
    eventually grep "keeping the old rules: $ALLOWLIST:2" ~/notices
    rm "$ALLOWLIST"
    eventually grep 'is gone' ~/notices
    echo bad.test >list
    ln -s "$PWD/list" "$ALLOWLIST"
    eventually grep 'would let the command change' ~/notices
    sbx-net allow --project six.test
    eventually fetches six.test
    fetches good.test
    run -22 fetches bad.test
    same "$(reloads)" 'kept kept kept applied'
}

@test "connections to a host that is no longer allowed are closed, and others stay" {
    printf '%s\n' {a,b,c}.good.test:7001 bad.test:7001 >"$ALLOWLIST"
    box_python --approval-command true <<'END' 3>&- &
import os
streams = {name: dial("connect", name + ".test", 7001) for name in ("a.good", "b.good", "c.good", "bad", "d.good")}
for stream in streams.values():
    read_until(stream, b"\n")
open("ready", "w")
for name in "a.good", "b.good", "bad":
    try:
        assert streams[name].recv(1) is None
    except ConnectionResetError:
        pass
assert exchange(streams["c.good"], b"\0") == exchange(streams["d.good"], b"\0") == b"\0"
END
    eventually test -e ready
    printf '%s\n' {b,c}.good.test:7001 bad.test:7001 '!b.good.test' '!203.0.113.11' >"$ALLOWLIST"
    wait $!
    same "$(records '.verdict == "deny"' '.host, .reason' | sort | xargs)" \
        'a.good.test not-listed b.good.test deny-rule bad.test deny-rule'
}
