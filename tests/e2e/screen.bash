# shellcheck shell=bash
# A real terminal: tmux with an interactive bash in it.

term() { tmux -S "$HOME/tmux" "$@"; }

open_terminal() {
    term -f /dev/null new-session -d -x 100 -y 30 "PS1='host> ' exec bash --norc" 3>&-
    shows 'host>'
}

# The passing of time is the subject here: a key is no answer in a question's first half second, and
# nothing on the screen tells when that is over. The rest is a margin for a busy machine.
outlast_key_guard() { sleep 0.8; }

press() { term send-keys "$@"; }

type_line() {
    term send-keys -l -- "$1"
    term send-keys Enter
}

screen() { term capture-pane -p -J; }

on_screen() { screen | grep -qE -- "$1"; }

not_on_screen() {
    local text
    text=$(screen) || return
    exits 1 grep -qE -- "$1" <<<"$text" 2>/dev/null
}

# Wait until a line of the screen matches a pattern, or until none does.
shows() { eventually on_screen "$1" || { screen; return 1; }; }
hides() { eventually not_on_screen "$1" || { screen; return 1; }; }

last_line_is() { [[ $(screen | grep . | tail -n 1) =~ ^$1\ *$ ]]; }

# Waits until the shell outside has its prompt back.
at_prompt() { eventually last_line_is '.*host>' || { screen; return 1; }; }

terminal_modes() { stty -g -F "$(term display -p '#{pane_tty}')"; }
