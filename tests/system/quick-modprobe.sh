# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Cases for tests/system/quick. The real modprobe reads our rules, but their modules are renamed to
# ones that no kernel has, their paths lead into $mock, and all loading is done by mock-modprobe.

mock_kernel() {
	export mock=${work:?}/mock
	rm -rf "$mock"
	mkdir -p "$mock"/{rules,sys/module,proc,libexec/trueno-zram}
	local paths="s|/sbin/modprobe|$TOP/tests/system/mock-modprobe|g; s|/dev/kmsg|$mock/kmsg|
		s|/sys/|$mock/sys/|g; s|/proc/|$mock/proc/|g; s|@PREFIX@|$mock|g; s|systemctl|echo|"
	sed "$paths; s/^\(install\|remove\) /&mock_/" "$TOP/system/modprobe.conf.in" >"$mock/rules/a.conf"
	sed "$paths" "$TOP/system/unload" | install /dev/stdin "$mock/libexec/trueno-zram/unload"
}

mock_modprobe() {
	/sbin/modprobe -C "$mock/rules" -d "$mock" "$@"
}

loaded() {
	ls "$mock/sys/module"
}

# Sets $helper to a process that holds the ring, and lets go of it on SIGTERM.
mock_helper() {
	local users=$mock/sys/module/trueno_zram/refcnt
	mkfifo "$mock"/{started,never}
	(
		set +eE
		trap 'rm -r "$mock/proc/$BASHPID"; echo 0 >"$users"; exit' TERM
		echo >"$mock/started"
		read -r -t 30 <>"$mock/never"
	) >/dev/null 2>&1 &
	helper=$!
	read -r <"$mock/started"
	mkdir -p "$mock/proc/$helper/fd"
	echo trueno-zramd >"$mock/proc/$helper/comm"
	echo 0::/system.slice/trueno-zramd.service >"$mock/proc/$helper/cgroup"
	ln -s /dev/trueno-zram "$mock/proc/$helper/fd/3"
	echo 1 >"$users"
}

options_reach_our_module() {
	mock_kernel
	echo 'options mock_zram num_devices=4' >"$mock/rules/b.conf"
	mock_modprobe mock_zram extra=1
	is "$(loaded)" trueno_zram
	is "$(<"$mock/sys/module/trueno_zram/options")" 'num_devices=4 extra=1'
	[ ! -e "$mock/kmsg" ]
}

stock_zram_loads_if_ours_is() {
	mock_kernel
	touch "$mock/trueno_zram.$1"
	mock_modprobe mock_zram num_devices=2
	is "$(loaded)" zram
	is "$(<"$mock/sys/module/zram/options")" num_devices=2
	has "$(<"$mock/kmsg")" 'stock zram'
}

loading_fails_if_both_drivers_do() {
	mock_kernel
	touch "$mock"/{trueno_,}zram.refused
	not mock_modprobe mock_zram
}

unloading_reaches_stock_zram() {
	stock_zram_loads_if_ours_is refused
	mock_modprobe -r mock_zram
	is "$(loaded)" ''
}

unloading_ends_the_helper() {
	options_reach_our_module
	mock_helper
	mock_modprobe -r mock_zram
	is "$(loaded)" ''
	wait "$helper"
}

unloading_spares_the_helper_while_a_device_is_open() {
	options_reach_our_module
	mock_helper
	echo 2 >"$mock/sys/module/trueno_zram/refcnt"
	not mock_modprobe -r mock_zram
	is "$(loaded)" trueno_zram
	[ -d "$mock/proc/$helper" ]
	kill "$helper"
	wait "$helper"
}

unloading_needs_no_script() {
	options_reach_our_module
	rm -r "$mock/libexec"
	mock_modprobe -r mock_zram
	is "$(loaded)" ''
}

a_failed_unload_restarts_the_service() {
	options_reach_our_module
	mock_helper
	touch "$mock/trueno_zram.refused"
	has "$(not mock_modprobe -r mock_zram)" 'restart trueno-zramd.service'
}
