# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A real terminal for a test: a tmux server of its own, whose socket is in $work.

term() {
	LC_ALL=C.UTF-8 tmux -S "${work?}/tmux" -f /dev/null "$@"
}

# open_terminal COLUMNS ROWS COMMAND...: in place of the last one.
open_terminal() {
	term start-server \; set -g exit-empty off \; set -g status off
	term kill-session 2>/dev/null || true
	term new-session -d -x "$1" -y "$2" env -u NO_COLOR LC_ALL=C.UTF-8 PATH="$PATH" "${@:3}"
}

enter() {
	term send-keys -l "$1"
	term send-keys Enter
}

screen_has() {
	[[ $(term capture-pane -p) =~ $1 ]]
}

# state_is FORMAT VALUE
state_is() {
	[ "$(term display -p "$1")" = "$2" ]
}

# soon COMMAND...: waits until it succeeds.
soon() {
	local limit=$((SECONDS + 120))
	until "$@"; do
		((SECONDS < limit)) || { echo "never: $*" && term capture-pane -p && return 1; }
		sleep 0.1
	done
}

# shows REGEX
shows() {
	soon screen_has "$1"
}
