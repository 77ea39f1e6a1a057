#!/usr/bin/env bats
# A subscription login whose token has expired is refreshed inside, with only the profile's hosts.
load ../e2e/common
load api

# $1 is the file of the login, and $2 the request that refreshes it.
refreshes() {
    local login=$1 request=$2 before
    shift 2
    before=$(<"$login")
    run box -- "$@" 'RUN:touch ran:END'
    [[ ! ${SHOW_PATHS-} ]] || cut -d' ' -f2-4 /mnt/logs/web | sort -u >&3
    said 'The turn is over.'
    [[ -e ran ]]
    grep -qF "$request" /mnt/logs/web
    same "$(<"$login")" "$before"
    same "$(records '.reason == "not-listed"' .host | sort -u)" ''
}

@test "Claude Code refreshes its login" {
    project
    write ~/.claude/.credentials.json '{"claudeAiOauth": {"accessToken": "old", "refreshToken": "first", "expiresAt": 1,' \
        '"scopes": ["user:inference", "user:profile"], "subscriptionType": "max"}}'
    refreshes ~/.claude/.credentials.json 'platform.claude.com POST /v1/oauth/token' claude -p --allowedTools Bash --
}

@test "Codex refreshes its login" {
    project
    claims='{"exp": 1, "https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}'
    token=e30.$(basenc --base64url -w0 <<<"$claims" | tr -d =).signature
    write ~/.codex/auth.json '{"auth_mode": "chatgpt", "last_refresh": "2020-01-01T00:00:00Z", "tokens":' \
        "{\"id_token\": \"$token\", \"access_token\": \"$token\", \"refresh_token\": \"first\", \"account_id\": \"account\"}}"
    refreshes ~/.codex/auth.json 'auth.openai.com POST /oauth/token' codex exec
}

@test "Gemini CLI refreshes its login" {
    project
    write ~/.gemini/oauth_creds.json '{"access_token": "old", "refresh_token": "first", "expiry_date": 1}'
    write ~/.gemini/settings.json '{"security": {"auth": {"selectedType": "oauth-personal"}}}'
    refreshes ~/.gemini/oauth_creds.json 'oauth2.googleapis.com POST /token' gemini --skip-trust --yolo -m gemini-2.5-pro -p
}

@test "Copilot CLI accepts the placeholder of its own variable" {
    project
    COPILOT_GITHUB_TOKEN=gho_fake-key run -0 box -- copilot --allow-all -p "$EDIT"
    said 'The turn is over.'
    held_only_a_placeholder
}
