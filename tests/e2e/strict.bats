#!/usr/bin/env bats
# What --strict sets, as `explain`, `status` and git inside see it.
load common

APP=https://github.com/acme/app.git

allowed() { sbx-net explain --strict "$@" || { echo "Refused: $*" >&2; return 1; }; }
refused() { run -1 sbx-net explain --strict "$@"; }

@test "presets and * are read-only, and a host that is allowed by name stays as it is" {
    sbx-net explain --method POST https://pypi.org/legacy/
    refused --method POST https://pypi.org/legacy/
    allowed https://pypi.org/simple/
    allowed --method POST "$APP/git-upload-pack"
    allowed --allow pypi.org --method POST https://pypi.org/legacy/
    refused --allow '*' --method POST https://good.test/
    allowed --allow '*' https://good.test/
    allowed --allow '*' --allow good.test --method POST https://good.test/
}

@test "strict does not undo a rule that limits reads, and strict-allow adds to a preset" {
    local own=(--allow 'pypi.org methods=GET path=/simple/ours/*')
    allowed "${own[@]}" https://pypi.org/simple/ours/
    refused "${own[@]}" https://pypi.org/simple/theirs/
    said 'path=/simple/ours/*'
    allowed "${own[@]}" --strict-allow 'pypi.org path=/simple/theirs/' https://pypi.org/simple/theirs/
    own=(--strict-allow 'pypi.org path=/legacy/')
    allowed "${own[@]}" --method POST https://pypi.org/legacy/
    allowed "${own[@]}" https://pypi.org/simple/theirs/
    refused "${own[@]}" --method POST https://pypi.org/other/
}

@test "pushes go to the project's remotes, and not to their default branches" {
    git init -q
    git remote add origin "$APP"
    git remote add other https://unlisted.test/acme/app
    git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk
    allowed --push agent/fix "$APP"
    for ref in main master trunk refs/tags/v1 :agent/fix; do
        sbx-net explain --push "$ref" "$APP"
        refused --push "$ref" "$APP"
    done
    said "sbx-net allow 'github.com push=acme/app.git:delete:agent/fix'"
    refused --push agent/fix https://github.com/evil/app.git
    refused --push agent/fix https://unlisted.test/acme/app
    allowed --mutation addComment https://api.github.com
    refused --mutation createGist https://api.github.com
    run -0 sbx-net status --strict
    said 'github.com:443 push=acme/app:*,!main,!master,!trunk'
    said 'pypi.org read-only'

    allowed --allow github.com --method POST https://github.com/anything
    refused --allow github.com --push main "$APP"
    refused --allow 'github.com read-only' --push agent/fix "$APP"
    allowed --allow 'github.com push=acme/app:main' --push main "$APP"
}

@test "a run can neither add a remote to push to, nor move the default branch" {
    git init -q
    git remote add origin "$APP"
    git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/trunk
    box --strict -- sh -ec 'git remote add evil https://github.com/evil/app.git
        git symbolic-ref refs/remotes/origin/HEAD refs/remotes/origin/decoy
        git init -q sub; git -C sub remote add origin https://github.com/evil/sub.git'
    refused --push a https://github.com/evil/app.git
    refused --push trunk "$APP"
    refused --workspace sub --push a https://github.com/evil/sub.git
    allowed --push a "$APP"
}

@test "ssh remotes use HTTPS inside, unless a rule allows that ssh" {
    git init -q
    git remote add one git@github.com:acme/app.git
    git remote add two ssh://git@gitlab.com:2222/acme/lib
    git remote add three https://github.com/acme/web
    git config --global url.git@github.com:.insteadOf https://github.com/
    urls='for name in one two three; do git remote get-url $name; git remote get-url --push $name; done | uniq | xargs'
    same "$(box --strict -- sh -c "$urls")" "$APP https://gitlab.com/acme/lib https://github.com/acme/web"
    same "$(box --strict --allow github.com:22 --allow gitlab.com:2222 -- sh -c "$urls")" "$(sh -c "$urls")"
    same "$(box -- sh -c "$urls")" "$(sh -c "$urls")"
    allowed --push a https://gitlab.com/acme/lib.git
}

@test "a project turns strict on but not off, and it rules out what would undo it" {
    upload=(--method POST https://pypi.org/)
    write .sbx-net.ini '[run]' 'strict = true'
    sbx-net trust --yes
    run -1 sbx-net explain "${upload[@]}"
    sbx-net explain --strict=false "${upload[@]}"
    write .sbx-net.ini '[run]' 'strict = false'
    sbx-net trust --yes
    sbx-net explain "${upload[@]}"
    write "$CONFIG" '[run]' 'strict = true'
    run -1 sbx-net explain "${upload[@]}"
    for option in --learn --enforcement=off --enforcement=warn; do
        run -125 box "$option" -- true
        said 'strict is on'
    done
}

@test "an agent's API is limited to the paths that the agent uses" {
    while read -r verdict profile method url; do
        sbx-net explain --profile "$profile" --method "$method" "https://$url"
        "$verdict" --profile "$profile" --method "$method" "https://$url"
    done <<'END'
allowed claude POST api.anthropic.com/v1/messages?beta=true
allowed claude POST platform.claude.com/v1/oauth/token
allowed claude GET api.anthropic.com/api/claude_code/policy_limits
refused claude POST api.anthropic.com/v1/files
refused claude GET api.anthropic.com/v1/sessions
refused claude POST api.anthropic.com/v1/messages/batches
refused claude POST api.anthropic.com/api/oauth/claude_cli/create_api_key
allowed codex POST chatgpt.com/backend-api/codex/responses
refused codex POST api.openai.com/v1/files
refused codex GET chatgpt.com/backend-api/conversations
refused codex POST chatgpt.com/backend-api/ps/mcp
allowed gemini POST generativelanguage.googleapis.com/v1beta/models/pro:countTokens
refused gemini POST generativelanguage.googleapis.com/v1beta/models/pro:batchGenerateContent
refused gemini POST generativelanguage.googleapis.com/upload/v1beta/files
refused gemini GET www.googleapis.com/storage/v1/b
allowed copilot POST api.individual.githubcopilot.com/chat/completions
allowed copilot GET api.github.com/copilot_internal/content_exclusion
refused copilot POST api.githubcopilot.com/mcp
refused copilot POST api.github.com/gists
allowed opencode POST opencode.ai/zen/v1/messages
refused opencode POST api.opencode.ai/share_create
allowed aider POST openrouter.ai/api/v1/chat/completions
refused aider POST api.openai.com/v1/batches
END
    allowed --profile claude --allow api.anthropic.com --method POST https://api.anthropic.com/v1/files
}
