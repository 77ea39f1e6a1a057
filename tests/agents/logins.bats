#!/usr/bin/env bats
# A subscription login whose token has expired is refreshed inside, with only the profile's hosts.
# Under --strict the new token counts as the user's own, and a stranger's does not.
# shellcheck disable=SC2016
load ../e2e/common
load api
load ../e2e/screen

# In the turn, the agent's shell asks for the URL $1 with a stranger's key. The rest is the run's arguments.
takes_a_turn() {
    rm -f ran
    : >/mnt/logs/web
    run box "${@:2}" "RUN:touch ran; curl -so /dev/null -H 'Authorization: Bearer other' $1:END"
    [[ ! ${SHOW_PATHS-} ]] || cut -d' ' -f2-4 /mnt/logs/web | sort -u >&3
    said 'The turn is over.'
    [[ -e ran ]]
    same "$(records '.reason == "not-listed"' .host | sort -u)" ''
}

foreign_keys() {
    records '.reason == "foreign-key"' '"https://" + .host + .path'
}

# $1 is the file of the login, $2 the request that refreshes it, and $3 a URL that strict allows.
# The strict runs come first, so only the proxy can have told the second one about the new token.
refreshes() {
    local login=$1 request=$2 url=$3 before
    shift 3
    before=$(<"$login")
    takes_a_turn "$url" --strict -- "$@"
    grep -qF "$request" /mnt/logs/web
    same "$(foreign_keys)" "$url"
    takes_a_turn "$url" --strict -- "$@"
    run -1 grep -F "$request " /mnt/logs/web
    same "$(foreign_keys)" "$url"
    takes_a_turn "$url" -- "$@"
    grep -qF "$request" /mnt/logs/web
    same "$(foreign_keys)" ''
    same "$(<"$login")" "$before"
}

@test "Claude Code refreshes its login" {
    project
    write ~/.claude/.credentials.json '{"claudeAiOauth": {"accessToken": "old", "refreshToken": "first", "expiresAt": 1,' \
        '"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}'
    refreshes ~/.claude/.credentials.json 'platform.claude.com POST /v1/oauth/token' \
        https://api.anthropic.com/v1/models claude -p --allowedTools Bash --
}

@test "Codex refreshes its login" {
    project
    claims='{"exp": 1, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}'
    token=e30.$(basenc --base64url -w0 <<<"$claims" | tr -d =).signature
    write ~/.codex/auth.json '{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z", "tokens":' \
        "{\"id_token\": \"$token\", \"access_token\": \"$token\", \"refresh_token\": \"first\", \"account_id\": \"account\"}}"
    refreshes ~/.codex/auth.json 'auth.openai.com POST /oauth/token' https://api.openai.com/v1/models codex exec
}

@test "Gemini CLI refreshes its login" {
    project
    write ~/.gemini/oauth_creds.json '{"access_token": "old", "refresh_token": "first", "expiry_date": 1}'
    write ~/.gemini/settings.json '{"security": {"auth": {"selectedType": "oauth-personal"}}}'
    refreshes ~/.gemini/oauth_creds.json 'oauth2.googleapis.com POST /token' \
        https://www.googleapis.com/oauth2/v2/userinfo gemini --skip-trust --yolo -m gemini-2.5-pro -p
}

@test "Copilot CLI accepts the placeholder of its own variable" {
    project
    COPILOT_GITHUB_TOKEN=gho_fake-key run -0 box -- copilot --allow-all -p "$EDIT"
    said 'The turn is over.'
    held_only_a_placeholder
}

@test "codex login goes through the browser outside and its callback port" {
    write ~/bin/browser '#!/bin/bash' 'state=${1##*state=}' \
        'curl -s "http://localhost:1455/auth/callback?code=code&state=${state%%&*}"'
    chmod +x ~/bin/browser
    open_terminal
    type_line 'BROWSER=~/bin/browser sbx-net run -- codex login'
    for question in '^https://auth.openai.com/oauth/authorize' 'publish port 1455'; do
        shows "$question"
        outlast_key_guard
        press y
    done
    eventually box --profile codex -- grep -q fake-key ~/.codex/auth.json
}
