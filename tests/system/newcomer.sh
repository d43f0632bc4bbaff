# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# A scenario of tests/system/run: someone follows the README on a Debian 12 that has its own kernel,
# and no compiler.

a_bare_system_has_a_user_with_a_clone() {
	# shellcheck disable=SC2034
	local GUEST_PACKAGES=(dbus initramfs-tools procps sudo systemd-sysv udev)
	# shellcheck disable=SC2034
	local -A KERNEL_FLAVOUR=([bookworm]=amd64)
	fresh_root bookworm "${root:?}"
	inside "$root" apt-get -qy purge --autoremove 'linux-headers-*' 'linux-kbuild-*'
	not inside "$root" sh -c 'command -v gcc-12 || command -v make || command -v python3'
	inside "$root" apt-get -qq update
	echo 'APT::Install-Recommends "true"; APT::Get::Assume-Yes "true";' \
		>"$root/etc/apt/apt.conf.d/user"
	# PyPI may be behind a proxy that only this machine trusts.
	cp /etc/ssl/certs/ca-certificates.crt "$root/etc/pip.crt"
	printf '[global]\ncert = /etc/pip.crt\n' >"$root/etc/pip.conf"

	inside "$root" useradd --create-home user
	printf '%s\n' 'Defaults !fqdn, env_keep += DEBIAN_FRONTEND' 'user ALL=NOPASSWD: ALL' \
		>"$root/etc/sudoers.d/user"
	git clone -q --no-hardlinks "$TOP" "$root/home/user/clone"
	inside "$root" chown -R user: /home/user
}

the_readmes_first_commands_install_it() {
	local commands
	commands=$(awk '/^    / { print; found = 1; next } found { exit }' "$TOP/README.md")
	# The kernel that runs here is this machine's.
	inside "$root" setpriv --reuid=user --regid=user --init-groups \
		env -C /home/user/clone HOME=/home/user PATH=/usr/bin \
		bash -ec "${commands//\$(uname -r)/$(ls "$root/lib/modules")}"
	module_is_installed
}

scenario_newcomer() {
	check a_bare_system_has_a_user_with_a_clone
	check the_readmes_first_commands_install_it
	((${failures:?} == 0)) || return
	rm -r "$root/home/user"
	make_disk "$root" "${disk:?}"
	boot newcomer
}
