# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Sourced by the tests of the ublk device. They need scripts/vm --modules ublk_drv.
# shellcheck source=tests/vm/guest.sh
. "${0%/*}/guest.sh"

DISK=/dev/ublkb0
server=0 status=''

# serve FLAG...: starts a server in the foreground of a job, with its messages in /run/said.
serve() {
	: >/run/path 2>/run/said
	trueno-zram ublk "$@" >/run/path 2>>/run/said &
	server=$!
	await "the server is ready" is_ready
}

is_ready() {
	local path
	[ -e "/proc/$server" ] || fail "the server has gone: $(</run/said)"
	read -r path </run/path && [ "$path" = $DISK ]
}

nothing_is_left() {
	local left
	for left in /sys/class/ublk-char/* /sys/block/ublkb* /run/trueno-zram/ublk/*; do
		[ ! -e "$left" ] || fail "$left is left"
	done
}

end_server() {
	kill -TERM "$server"
	wait "$server" || fail "the server exited with $?: $(</run/said)"
	nothing_is_left
}

look() {
	status=$(trueno-zram status --json $DISK)
}

# number VARIABLE KEY: the first of that name in what look found.
number() {
	[[ $status =~ \"$2\":\ *([0-9]+) ]] || fail "there is no $2 in $status"
	printf -v "$1" %s "${BASH_REMATCH[1]}"
}

# shows KEY=NUMBER...
shows() {
	local pair found
	look
	for pair; do
		number found "${pair%=*}"
		((found == ${pair#*=})) || return 1
	done
}

# figure_is KEY OPERATOR NUMBER, as in test(1). The figures lag, so await it.
figure_is() {
	local found
	look
	number found "$1"
	test "$found" "$2" "$3"
}

# queue_faults VARIABLE minor|major: the page faults of the server's queues so far.
queue_faults() {
	local task sum=0 queues=0 words column=9
	[ "$2" = minor ] || column=11
	for task in "/proc/$server"/task/*; do
		read -r -a words <"$task/stat" || continue
		[[ ${words[1]} != \(ublk-q* ]] || ((sum += words[column], ++queues))
	done
	((queues > 0)) || fail "the server has no queue"
	printf -v "$1" %d $sum
}
