# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Test cases as shell functions. The lines that report them are KUnit's, which tests/run counts.
set -uo pipefail
set +e

cases=0
failures=0

# check FUNCTION [ARGUMENT]...: the first command that fails ends the case. Status 77 is a skip.
# Never use this as a condition, where bash would turn "set -e" off inside it.
check() {
	local log output status name="${*//_/ }"
	# A pipe would be held open by whatever a failed case leaves running.
	log=$(mktemp)
	(
		set -eE
		trap 'echo "failed at ${BASH_SOURCE[0]##*/}:$LINENO: $BASH_COMMAND" >&2' ERR
		"$@"
	) >"$log" 2>&1
	status=$?
	output=$(<"$log")
	rm "$log"
	((++cases))
	if [ $status = 0 ]; then
		echo "    ok $cases $name"
	elif [ $status = 77 ]; then
		echo "    ok $cases $name # SKIP $output"
	else
		((++failures))
		echo "    not ok $cases $name"
		echo "        ${output//$'\n'/$'\n        '}"
	fi
}

skip() {
	echo "$*"
	exit 77
}

# "set -e" ignores a command that starts with "!".
not() {
	! "$@" || { echo "this should have failed: $*" && false; }
}

# is ACTUAL EXPECTED
is() {
	[ "$1" = "$2" ] || { printf 'expected: %s\n  actual: %s\n' "$2" "$1" && false; }
}

# has TEXT PART
has() {
	[[ $1 == *"$2"* ]] || { printf 'no "%s" in: %s\n' "$2" "$1" && false; }
}
