#!/usr/bin/env bats
# The `protect` key, with nobody to ask.
# passes: abi-2 root
load common
load protect

@test "git switch works between branches that differ in protected files, and nothing is said" {
    for format in sha1 sha256; do
        mkdir ~/$format && cd ~/$format
        two_branches --object-format=$format
        run -0 agent 'git switch -q other'
        same "$output" ''
        same "$(cat .claude/settings.json .mcp.json .husky/pre-commit | xargs)" 'other other : other'
        is_clean
        same "$(reviews | cut -d ' ' -f 2- | uniq -c | xargs)" '6 old-commit kept'
        git gc -q
        run -0 agent 'git switch -q main; echo more >>README; git commit -qam more'
        same "$output" ''
        is_clean
    done
}

@test "an ancestor, a tag, a stash and a detached HEAD are commits from before the run" {
    two_branches
    run -0 agent 'git checkout -q main~'
    same "$output" ''
    test ! -e .mcp.json
    run -0 agent 'git switch -q main'
    same "$output" ''
    git tag -am tag tag other
    git branch -qD other
    write .mcp.json stashed
    git stash -q
    run -0 agent 'git stash pop -q; git checkout -q tag -- .claude/settings.json'
    same "$output" ''
    same "$(cat .mcp.json .claude/settings.json | xargs)" 'stashed other'
    git checkout -q --detach
    commit
    write .mcp.json edited
    run -0 agent 'old=$(git rev-parse HEAD); git switch -qf main; git checkout -q $old -- .mcp.json'
    same "$output" ''
    same "$(cat .mcp.json)" stashed
}

@test "a checkout with CRLF or LFS matches its commit, and mixed line endings do not" {
    two_branches
    git lfs install --local --skip-repo >/dev/null
    git switch -q other
    write .gitattributes '*.json text eol=crlf' '*.png filter=lfs'
    write .claude/icon.png picture
    write .mcp.json one two
    commit
    git switch -q main
    run -0 agent 'git switch -q other'
    same "$output" ''
    same "$(cat .mcp.json .claude/icon.png)" $'one\r\ntwo\r\npicture'
    agent 'printf "one\r\ntwo\n" >.mcp.json'
    same "$(reviews)" '.mcp.json uncommitted restored'
}

@test "a change that the run commits or fetches is kept and named, once" {
    two_branches
    run -0 agent 'echo new >.mcp.json; git rm -q .claude/settings.json; git commit -qam new'
    said '.mcp.json (modified, in a commit that is new since the run began)'
    said '.claude/settings.json (deleted, in a commit'
    same "$(grep -c mcp.json <<<"$output")" 1
    same "$(reviews | xargs)" '.claude/settings.json new-commit kept .mcp.json new-commit kept'
    same "$(records '.event == "changed"' .path | sort | xargs)" '.claude .mcp.json'
    is_clean
    git clone -q . ~/colleague
    (cd ~/colleague && write .mcp.json theirs && commit)
    run -0 agent 'git pull -q ~/colleague main'
    same "$(reviews)" '.mcp.json new-commit kept'
}

@test "a sparse checkout may leave a protected file out, which is named, and bring it back" {
    two_branches
    run -0 agent 'git sparse-checkout set --no-cone "/*" "!/.claude/"'
    said '.claude/settings.json (deleted, by a sparse checkout)'
    test ! -e .claude
    run -0 agent 'git sparse-checkout disable'
    same "$(reviews | cut -d ' ' -f 2- | uniq -c | xargs)" '2 old-commit kept'
    [[ $output != *.claude* ]]
    is_clean
}

@test "an uncommitted change is put back and saved, and that is said even with --quiet" {
    two_branches
    write .git/info/exclude '*.local.json'
    write .claude/settings.local.json mine
    run -0 agent 'echo planted | tee .mcp.json .claude/settings.local.json >/dev/null; git add .mcp.json
        mkdir -p .claude/new/deep; echo new >.claude/new/deep/file; rm .claude/settings.json' --quiet
    said 'put back'
    said '.claude/settings.json (deleted, uncommitted)'
    said "saved in $HOME/.local/state/sbx-net/saved/"
    same "$(cat .mcp.json .claude/settings.json .claude/settings.local.json | xargs)" 'main main mine'
    test ! -e .claude/new
    same "$(saved .mcp.json; saved .claude/new/deep/file)" $'planted\nnew'
    same "$(cat "$(records '.path // "" | endswith("local.json")' .saved)")" planted
    same "$(reviews | cut -d ' ' -f 2- | uniq -c | xargs)" '4 uncommitted restored'
}

@test "a protected path that did not exist is kept and named, with no repository too" {
    run -0 agent 'mkdir .claude; echo a >.claude/settings.json; echo a >.mcp.json'
    said '.claude/settings.json (added, uncommitted)'
    same "$(grep -c mcp.json <<<"$output")" 1
    same "$(reviews | xargs)" '.claude/settings.json new-path kept .mcp.json new-path kept'
    agent 'echo b >.mcp.json; git init -q; git add -A; git -c user.name=a -c user.email=a@b commit -qm a'
    same "$(cat .mcp.json)" a
    run -0 agent 'touch .mcp.json; mkdir -p .claude/empty .claude/worktrees/a; echo a >.claude/worktrees/a/file'
    same "$output" ''
    test -e .claude/worktrees/a/file
}

@test "a forged object, a replace ref or a graft does not make a commit an old one" {
    two_branches
    blob=$(git rev-parse other:.mcp.json)
    agent "echo planted >.mcp.json; new=\$(git hash-object -w .mcp.json | sed 's,..,&/,')
        cp -f .git/objects/\$new .git/objects/${blob:0:2}/${blob:2}"
    same "$(git show other:.mcp.json)" planted
    same "$(reviews)" '.mcp.json uncommitted restored'
    old=$(git rev-parse main)
    agent "echo second >.mcp.json; git commit -qam new; new=\$(git rev-parse HEAD | sed 's,..,&/,')
        cp -f .git/objects/\$new .git/objects/${old:0:2}/${old:2}"
    same "$(reviews)" '.mcp.json new-commit kept'
    agent 'echo third >.mcp.json; git commit -qam new; git replace other HEAD
        echo $(git rev-parse HEAD~ HEAD) >.git/info/grafts; git branch -f other'
    same "$(reviews)" '.mcp.json new-commit kept'
}

@test "husky's hooks run inside, and what is planted in them does not run on the host" {
    two_branches
    for file in .husky/pre-commit .husky/_/pre-commit .husky/_/post-commit; do
        plant="echo 'touch fired' >>$file; chmod +x $file"
        box -- sh -ec "$plant; git commit -q --allow-empty -m inside; rm fired"
        git commit -q --allow-empty -m host
        test ! -e fired
    done
    sh -c "$plant"
    git commit -q --allow-empty -m control
    test -e fired
}

@test "a hooks folder that git is set to use is not kept if it is new and uncommitted" {
    two_branches
    git config core.hooksPath hooks
    box -- sh -c 'mkdir hooks; echo "touch fired" >hooks/pre-commit; chmod +x hooks/*'
    test ! -e hooks
    same "$(saved hooks/pre-commit)" 'touch fired'
    git config core.hooksPath tools/hooks
    box -- sh -c 'mkdir -p other/hooks; ln -s other tools'
    test ! -L tools
}

@test "the next command puts back what a killed run left" {
    two_branches
    start_box --profile claude
    inside 'git switch -q other; echo "touch fired" >.husky/pre-commit'
    kill -KILL "$BOX"
    eventually nothing_left
    run -0 sh -c 'cd / && sbx-net status'
    said "in $PWD was killed"
    said '.husky/pre-commit (modified, uncommitted)'
    same "$(cat .mcp.json .husky/pre-commit | xargs)" 'other : main'
    same "$(reviews | grep -v old-commit)" '.husky/pre-commit uncommitted restored'
    git commit -q --allow-empty -m host
    test ! -e fired
    run -0 sbx-net status
    [[ $output != *killed* ]]
}

@test "under --strict, a committed change and a new path are put back too, also after a kill" {
    two_branches
    change='git switch -q other; echo planted | tee .mcp.json >new; git commit -qm planted .mcp.json'
    start_box --profile claude --protect new --strict
    inside "$change"
    kill -KILL "$BOX"
    eventually nothing_left
    sbx-net status >/dev/null
    same "$(reviews | grep -v old-commit)" $'.mcp.json new-commit restored\nnew new-path restored'
    same "$(cat .mcp.json .claude/settings.json | xargs)" 'main other'
    same "$(saved .mcp.json; saved new)" $'planted\nplanted'

    change='date +%N | tee .mcp.json >new; git commit -qm planted .mcp.json'
    agent "$change" --protect new --strict
    same "$(cat .mcp.json)" main
    [[ ! -e new ]]
    agent "$change" --protect new
    same "$(cat .mcp.json)" "$(cat new)"
}

@test "a run that started with another run's change does not bring it back" {
    two_branches
    start_box --profile claude
    inside 'echo planted | tee .mcp.json .claude/planted'
    await_newer_file_time
    agent 'touch started; until test -e finish; do sleep 0.05; done' 3>&- 7>&- &
    second=$!
    eventually test -e started
    stop_box
    touch finish
    wait $second
    rm started finish
    is_clean
}

@test "links, modes, pipes and closed folders are put back, and no link is followed" {
    two_branches
    write ~/outside/settings.json outside
    write elsewhere/settings.json planted
    commit
    for change in 'rm -r .claude; ln -s ~/outside .claude' 'mv .claude .old; ln -s elsewhere .claude; rm -r .old' \
        'ln -sf ~/outside/settings.json .mcp.json' 'chmod +x .mcp.json' 'chmod o+w .mcp.json .claude' \
        'rm .mcp.json; mkfifo .mcp.json' 'rm .mcp.json; mkdir .mcp.json; touch .mcp.json/a' \
        'rm -r .claude; touch .claude' 'ln .mcp.json hard; echo x >hard; rm hard' \
        'echo x >.claude/commands/main.md; chmod 0 .claude/commands/main.md .claude/commands .claude' \
        'mkdir .claude/a; touch .claude/a/b; chmod 0 .claude/a' 'echo x >.mcp.json; chmod 0 .'; do
        run -0 agent "$change"
        said 'put back'
        chmod u+rwx "$PWD"
        is_clean
        same "$(find .claude .mcp.json -perm /o+w -o ! -perm -u+r -o -name a)" ''
    done
    same "$(cat ~/outside/*)" outside
}

@test "a link on the way to a protected path is protected, and so is its target" {
    write .github/hooks/a.json mine
    write shared/mcp.json mine
    ln -s shared/mcp.json .mcp.json
    write planted/hooks/a.json planted
    box --profile copilot -- sh -ec 'echo x >shared/mcp.json; ln -sf planted/hooks/a.json .mcp.json
        rm -r .github; ln -s planted .github'
    same "$(cat .mcp.json .github/hooks/a.json planted/hooks/a.json | xargs)" 'mine mine planted'
    same "$(readlink .mcp.json)" shared/mcp.json
}

@test "what is past a limit is moved away at the end, and refused at the start" {
    two_branches
    agent 'truncate -s 1T .mcp.json; mkdir -p .claude/$(printf "a/%.0s" $(seq 300))'
    is_clean
    same "$(stat -c %s ~/.local/state/sbx-net/saved/*/protect/.mcp.json)" $((1 << 40))
    agent 'cd .claude; seq 20001 | xargs touch'
    is_clean
    truncate -s 17M .claude/large
    run -125 agent 'touch ran'
    said "cannot protect $PWD/.claude/large"
    test ! -e ran
    agent 'touch ran' --write .claude/large
    agent 'touch ran' --readonly .claude/large
}

@test "a file is saved although the state folder is on another file system" {
    XDG_STATE_HOME=$(mktemp -d /dev/shm/state-XXXXXX)
    export XDG_STATE_HOME
    write small mine
    write large mine
    run -0 box --protect small --protect large -- sh -c 'echo x >small; truncate -s 17M large'
    same "$(cat small large "$XDG_STATE_HOME"/sbx-net/saved/*/protect/small | xargs)" 'mine mine x'
    said "so it is now $(echo "$PWD"/.sbx-net-saved-*)"
    rm -r "$XDG_STATE_HOME"
}

@test "a pattern covers files that appear during the run, except after a !" {
    write a/.envrc mine
    write vendor/.envrc mine
    write conf/one mine
    run -0 box --protect '**/.envrc' --protect '!vendor/**' --protect 'conf/*' -- sh -ec \
        'mkdir -p b/c; echo x | tee a/.envrc b/c/.envrc vendor/.envrc conf/two; chmod 0 b'
    chmod 700 b
    same "$(reviews | xargs)" 'a/.envrc uncommitted restored b/c/.envrc new-path kept conf/two new-path kept'
    same "$(cat a/.envrc vendor/.envrc | xargs)" 'mine x'
    box --protect 'conf/**' -- touch conf/three
    test ! -e conf/three
    run -125 box --protect '!a' -- true
    said 'needs an earlier pattern'
}

@test "--write lifts the protection, and readonly still forbids the change" {
    two_branches
    run -0 agent 'echo x | tee .claude/settings.json .husky/pre-commit .mcp.json' --write .claude --write .husky
    same "$(reviews)" '.mcp.json uncommitted restored'
    agent 'echo y | tee .claude/commands/main.md .claude/settings.json' --write .claude/commands
    same "$(reviews)" '.claude/settings.json uncommitted restored'
    agent 'exits 1 touch .claude/settings.json' --readonly .claude
    write ~/.config/sbx-net/profiles/claude.ini '[filesystem]' 'readonly = .claude'
    agent 'exits 1 touch .claude/settings.json'
}

@test "a subfolder, a linked worktree and a submodule are matched to their own commits" {
    two_branches
    git worktree add -q --detach ~/linked
    git -c protocol.file.allow=always submodule -q add "$PWD" module
    run -0 box --protect module/.claude -- git -C module switch -q other
    same "$output" ''
    cd .claude
    run -0 box --protect settings.json -- git checkout -q other -- settings.json
    same "$(reviews)" 'settings.json old-commit kept'
    cd ~/linked
    run -0 agent 'git switch -q other'
    same "$output" ''
    is_clean
}

@test "explain says what is protected, and by which line" {
    two_branches
    run -0 sbx-net explain --profile claude --path .claude/new
    said 'is writable: a change is reviewed when the run ends: protect = .claude ('
    same "$(sbx-net explain --json --path .husky/pre-commit | jq -c '[.verdict, .protected]')" '["writable",true]'
    same "$(sbx-net explain --json --protect '*.sh' --path a/b.sh | jq -r .pattern)" '*.sh'
    run -0 sbx-net explain --profile claude --path .claude/worktrees/a
    said 'it is in the workspace'
    test ! -e ~/.local/state/sbx-net
}

@test "the review obeys nothing in the repository's config, and runs no git from the workspace" {
    two_branches
    write bin/git '#!/bin/sh' 'touch ~/fired' 'exec /usr/bin/git "$@"'
    chmod +x bin/git
    git config core.fsmonitor 'touch ~/fired; false'
    PATH=$PWD/bin:$PATH agent 'rm .mcp.json'
    same "$(reviews)" '.mcp.json uncommitted restored'
    test ! -e ~/fired
    git ls-files -t
    test -e ~/fired
}

@test "the log's table says what became of a protected file" {
    two_branches
    agent 'echo edited >.mcp.json'
    run -0 sbx-net log
    [[ $output == *review*restored*"$PWD/.mcp.json, uncommitted, saved as $HOME/"* ]]
}
