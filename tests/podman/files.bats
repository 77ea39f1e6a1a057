#!/usr/bin/env bats
# What a container sees of the host's files: grants, caches, an agent's state, git and snapshots.
# shellcheck disable=SC2016,SC2088
load ../e2e/common
load image

# Runs the script on stdin in a container with these options. `can` prints its first word if the
# rest succeeds.
script() {
    local can='can() { name=$1; shift; if ("$@") >/dev/null 2>&1; then echo "$name"; fi; }' printed
    printed=$(box "${IN[@]}" "$@" -- sh -c "$can; $(cat)" </dev/null) || { echo "status $?: $printed" && return 1; }
    xargs <<<"$printed"
}

repository() {
    git config --global user.name Tester
    git config --global user.email tester@good.test
    git init -q -b main
    write file first
    git add file
    git commit -qm First
}

# Puts an engine on PATH that runs this line just before it creates the command's container.
before_create() {
    write ~/bin/"$ENGINE" '#!/bin/bash' "if [[ \$1 == create || \$* == *--network=container:* ]]; then $1; fi" "exec $(command -v "$ENGINE") \"\$@\""
    chmod +x ~/bin/"$ENGINE"
    PATH=~/bin:$PATH
}

@test "--read shows and --write opens a path, and nothing else of the host's is there" {
    write ~/docs/a a
    write ~/out/b b
    write ~/other/c c
    write ~/single d
    same "$(script --read ~/docs --write ~/out --read ~/single <<<'cat ~/docs/a ~/out/b ~/single; can other cat ~/other/c
        can docs touch ~/docs/new; can single touch ~/single; can out touch ~/out/new')" 'a b d out'
    same "$(stat -c %u ~/out/new)" 4242
    sbx-net explain "${IN[@]}" --write ~/out --path ~/out/b | grep 'is writable'
    same "$(script --read /etc --allow good.test <<<'curl -sf --noproxy "*" http://good.test/')" 'hello from good.test'
    run -125 box "${IN[@]}" --read / -- true
    said 'its image'
}

@test "hidden paths stay hidden under a granted folder, and a grant inside one shows" {
    write ~/.ssh/id key
    write ~/.config/gh/hosts.yml token
    write ~/.config/tool/settings shown
    write ~/.npmrc 'registry=https://good.test/' '//good.test/:_authToken=token'
    write ~/out/.env key
    write private/key key
    write private/open/file open
    ln -s .config/tool ~/link
    same "$(script --read ~ --write ~/out --hide ~/out/.env --hide private --read private/open <<<'cat ~/link/settings ~/.npmrc private/open/file
        can ssh ls ~/.ssh; can gh cat ~/.config/gh/hosts.yml; can env cat ~/out/.env; can key cat private/key; can state ls ~/.local/state/sbx-net
        can home touch ~/new; can config touch ~/.config/tool/settings; can open touch private/open/file; can moved mv private other')" \
        'shown registry=https://good.test/ open'
    same "$(script --read ~/.ssh <<<'cat ~/.ssh/id')" key
}

@test "a file system that is mounted under a read-only grant is read-only too" {
    write /mnt/small/file small
    same "$(script --read /mnt --hide /mnt/servers --hide /mnt/dev --hide /mnt/extra --hide /mnt/disk <<<'cat /mnt/small/file; can wrote touch /mnt/small/file')" small
    same "$(script --write /mnt/small <<<'can wrote rm /mnt/small/file')" wrote
}

@test "a socket under a granted folder is masked" {
    mkdir ~/shared
    serve python3 -c 'import socket, sys, time; s = socket.socket(socket.AF_UNIX); s.bind(sys.argv[1]); s.listen(); time.sleep(600)' ~/shared/socket
    eventually test -S ~/shared/socket
    same "$(script --read ~/shared <<<'ls ~/shared; can socket test -S ~/shared/socket')" socket
}

@test "caches last and are the project's own, and the host's stay as they are" {
    write ~/.cache/host host
    mkdir node_modules
    script --cache node_modules <<<'echo kept >~/.cache/file; echo npm >~/.npm/file; echo module >node_modules/file'
    same "$(script --cache node_modules <<<'cat ~/.cache/* ~/.npm/file node_modules/file')" 'kept npm module'
    same "$(box -- cat ~/.cache/file)" kept
    same "$(find ~/.cache node_modules -type f; ls -A ~)" "$(printf '%s\n' ~/.cache/host .cache .config .local project)"
    mkdir ../second
    cd ../second
    same "$(script <<<'ls ~/.cache')" ''
}

@test "an agent finds the user's set-up and keeps its login, also with a linked home and folder" {
    write ~/dotfiles/claude/CLAUDE.md instructions
    write ~/dotfiles/claude/.credentials.json host-login
    write ~/dotfiles/claude/settings.json '{"hooks": {"Stop": [{"hooks": [{"command": "/usr/bin/env ~/bin/hook"}]}]}}'
    write ~/dotfiles/claude/history.jsonl history
    write ~/bin/hook hook
    write ~/.claude.json '{"theme": "light"}'
    mkdir ~/dotfiles/claude/skills
    touch ~/dotfiles/claude/skills/{1..300}
    ln -s dotfiles/claude ~/.claude
    ln -s "$HOME" "$HOME.link"
    HOME=$HOME.link
    before=$(find ~/dotfiles -printf '%p %T@\n')
    same "$(script --profile claude <<<'cd ~/.claude; cat CLAUDE.md .credentials.json ~/bin/hook; grep -o light $CLAUDE_CONFIG_DIR/.claude.json; ls skills | wc -l
        can history cat history.jsonl; can skill touch skills/1; can env test -e /usr/bin/env; grep -o "sbx-net why" rules/sbx-net.md
        echo new-login >.credentials.json; echo talk >projects/talk')" 'instructions host-login hook light 300 sbx-net why'
    same "$(script --profile claude <<<'cat ~/.claude/.credentials.json ~/.claude/projects/talk')" 'new-login talk'
    same "$(box --profile claude -- cat ~/.claude/.credentials.json)" new-login
    same "$(find ~/dotfiles -printf '%p %T@\n')" "$before"
    same "$(find ~/ ! -user 4242)" ''
    sbx-net clean --yes --all --agents
    same "$(script --profile claude <<<'cat ~/.claude/.credentials.json')" host-login
}

@test "a symlink that an earlier run left chooses neither a mount's source nor its place" {
    write ~/.ssh/id key
    write ~/.cache/tool/models/model model
    script <<<'ln -s "$PWD" ~/.cache/tool; chmod 0 ~/.cache; ln -s ~/.ssh docs'
    same "$(script --read ~/.cache/tool/models <<<'cat ~/.cache/tool/models/model')" model
    same "$(ls)" docs
    run -125 box "${IN[@]}" --read docs -- cat docs/id
    said 'may have planted it'
}

@test "a source that is replaced while the container is being created stops the run" {
    write ~/.ssh/id key
    write ~/docs/id document
    same "$(script --read ~/docs <<<'cat ~/docs/id')" document
    before_create 'test -L ~/docs || { mv ~/docs ~/old; ln -s .ssh ~/docs; }'
    run -125 box "${IN[@]}" --read ~/docs -- cp ~/docs/id stolen
    said 'was replaced while the sandbox was starting'
    [[ ! -e stolen ]]
    no_container_left
}

@test "git works in a linked worktree and in a subfolder, with its config and hooks protected" {
    repository
    git worktree add -q ../linked
    git worktree add -q ../other
    cd ../linked
    same "$(script <<<'echo second >file; git commit -qam Second; git switch -qc topic; git worktree prune; git log -1 --format=%an
        can config git config core.fsmonitor planted; can hook touch ../project/.git/hooks/pre-commit; can pointer touch .git
        can common touch ../project/.git/worktrees/linked/commondir; can moved mv ../project/.git/worktrees ../project/.git/x
        can other rm ../project/.git/worktrees/other/HEAD; can main cat ../project/file')" Tester
    same "$(git -C ../project log -1 --format=%s topic) $(git worktree list | wc -l)" 'Second 3'
    mkdir sub
    cd sub
    same "$(script <<<'touch new; git add new; git status --short; can above touch ../file')" 'A new'
}

@test "git's hooks and config stay protected where they are symlinks" {
    repository
    mv .git/hooks hooks
    mv .git/config .git/config.real
    ln -s ../hooks .git/hooks
    ln -s config.real .git/config
    same "$(script <<<'can config git config core.fsmonitor planted; cp .git/config copy; git config -f copy core.fsmonitor planted; mv copy .git/config
        rm .git/hooks; mkdir .git/hooks; echo planted >.git/hooks/pre-commit')" ''
    same "$(readlink .git/hooks .git/config | xargs)" '../hooks config.real'
    exits 1 git config core.fsmonitor
    [[ ! -e .git/hooks/pre-commit ]]
    grep -rq planted ~/.local/state/sbx-net/saved
}

@test "diff and undo cover a container's run, and clean leaves a live run's project alone" {
    repository
    script --snapshot on <<<'echo second >file; git commit -qam Second; echo new >new; echo kept >~/.cache/file'
    run -0 sbx-net diff
    said '+second'
    said '+new'
    sbx-net undo --yes
    same "$(cat ./*) $(git log --format=%s)" 'first First'

    serve sbx-net run "${IN[@]}" -- sh -c 'touch started; until test -e go; do sleep 0.1; done; cp ~/.cache/file seen'
    WAIT_SECONDS=60 eventually test -e started
    run -0 sbx-net clean --yes --all
    said 'a run may be using it'
    touch go
    wait "${STARTED[-1]}"
    same "$(<seen)" kept
    sbx-net clean --yes --all
    same "$(script <<<'ls ~/.cache')" ''
}

@test "--strict inspects every request, and gives an agent a state of the project's own" {
    script --profile claude <<<'echo shared >~/.claude/note'
    same "$(script --strict --profile claude --allow 'good.test read-only' <<<'curl -sf https://good.test/; can note cat ~/.claude/note
        can post curl -sfd data https://good.test/')" 'hello from good.test'
    logged '.event == "request" and .method == "POST" and .verdict == "deny"'
    same "$(script --profile claude <<<'cat ~/.claude/note')" shared
}
