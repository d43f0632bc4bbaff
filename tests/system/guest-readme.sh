# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cases for tests/system/guest: the commands of the README and of Documentation/reference.md, from
# the packages and with udev running.

as_user() {
	setpriv --reuid=nobody --regid=nogroup --clear-groups "$@"
}

the_command_sets_up_swap_and_any_user_can_watch() {
	local report
	modprobe -r zram
	trueno-zram create --size 50% --swap
	swap_is_up_on trueno_zram
	has "$(as_user trueno-zram status)" 'swap with priority 100'
	has "$(as_user trueno-zram status --prometheus)" 'trueno_zram_device_up{device="zram0"} 1'
	has "$(as_user trueno-zram top --count 1)" zram0
	has "$(as_user trueno-zram recommend)" '[zram0]'
	has "$(trueno-zram analyze --pid 1)" 'would free'
	report=$(as_user trueno-zram doctor) || is $? 7
	echo "$report" >/dev/console
	not has $'\n'"$report" $'\n'problem
	not trueno-zram reset zram0
	swapoff /dev/zram0
	trueno-zram reset zram0
	is "$(zramctl)" ''
}

the_command_spills_to_a_file() {
	trueno-zram create --swap --spill /var/spill:256M
	swap_is_up_on trueno_zram
	has "$(as_user trueno-zram status)" '(/var/spill)'
	swapoff /dev/zram0
	trueno-zram reset zram0
}

swapped_kib() {
	sed -n 's/^VmSwap:[^0-9]*\([0-9]*\).*/\1/p' "/proc/$1/status"
}

a_workload_is_parked_and_restored() {
	local pid
	trueno-zram create --size 50% --swap
	# shellcheck disable=SC2016
	systemd-run -q --unit model --slice machine \
		perl -e 'open F, "/test/sample"; read F, $_, 12 << 20; open R, ">/run/loaded"; sleep'
	await test -e /run/loaded
	pid=$(systemctl show -P MainPID model)
	trueno-zram park --pid "$pid"
	(($(swapped_kib "$pid") >= 12 << 10))
	trueno-zram restore --cgroup machine.slice
	is "$(swapped_kib "$pid")" 0
	systemctl stop model
	swapoff /dev/zram0
	trueno-zram reset zram0
}

the_files_set_up_swap() {
	modprobe -r zram
	modprobe trueno_zram
	echo lz4:backend=gpu >"$ZRAM/comp_algorithm"
	echo 1G >"$ZRAM/disksize"
	mkswap /dev/zram0
	swapon /dev/zram0
	has "$(zramctl)" lz4:backend=gpu
	swap_is_up_on trueno_zram
	swapoff /dev/zram0
	trueno-zram reset zram0
}
