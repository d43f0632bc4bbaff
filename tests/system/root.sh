# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian systems in folders: makes them, and runs commands in them at native speed.

GUEST_PACKAGES=(ccache dbus dkms gcc git initramfs-tools libc6-dev make procps systemd-sysv
	systemd-zram-generator udev zram-tools zstd)
declare -A KERNEL_FLAVOUR=([bookworm]=6.12-amd64 [trixie]=amd64)

# inside ROOT COMMAND...
# COMMAND has its own processes, /dev and /run, no /sys, and only the capabilities that handle
# files. So a package's scripts can neither load a module here nor reach this machine's services.
inside() {
	mkdir -p "$CACHE/system-ccache"
	# shellcheck disable=SC2016
	unshare --mount --pid --ipc --uts --fork --kill-child bash -ec '
		root=$1
		shift
		mount -t proc -o ro proc "$root/proc"
		mount -t tmpfs none "$root/run"
		mount -t tmpfs none "$root/dev"
		cp -a /dev/{null,zero,random,urandom} "$root/dev"
		ln -s /proc/self/fd "$root/dev/fd"
		ln -s fd/0 "$root/dev/stdin"
		ln -s fd/1 "$root/dev/stdout"
		ln -s fd/2 "$root/dev/stderr"
		mkdir "$root/run/ccache"
		mount --bind "$CACHE/system-ccache" "$root/run/ccache"
		exec setpriv --inh-caps=-all --bounding-set \
			-all,+chown,+dac_override,+fowner,+fsetid,+setfcap,+setgid,+setuid,+sys_chroot \
			chroot "$root" env -i HOME=/root LC_ALL=C DEBIAN_FRONTEND=noninteractive \
			CCACHE_DIR=/run/ccache PATH=/usr/lib/ccache:/usr/sbin:/usr/bin "$@"
	' inside "$@" </dev/null
}

# mirror LABEL: where this machine's apt gets that archive.
mirror() {
	# shellcheck disable=SC2016
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep . ||
		die "apt has no source labelled $1: this needs Debian, and apt-get update"
}

# Leaves out what only costs time: documents, and drivers that the guest has no hardware for.
slim_down() {
	local path
	echo force-unsafe-io
	for path in /usr/share/{doc,locale,info}/'*' \
		{,/usr}'/lib/modules/*/kernel/'{sound,net}/'*' \
		{,/usr}'/lib/modules/*/kernel/'{drivers,fs}/'*.ko*'; do
		echo "path-exclude=$path"
	done
	for path in drivers/{block,virtio} fs/{ext4,jbd2,mbcache}; do
		printf 'path-include=%s/lib/modules/*/kernel/%s*\n' '' "$path" /usr "$path"
	done
	echo 'path-include=/usr/share/doc/*trueno*'
}

# bootstrap SUITE DIR
bootstrap() {
	local suite=$1 root=$2/root main security
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	say "installing Debian $suite into the cache, once"
	mkdir -p "$root"/etc/{dpkg/dpkg.cfg.d,apt/apt.conf.d,initramfs-tools/conf.d}
	slim_down >"$root/etc/dpkg/dpkg.cfg.d/slim"
	unshare --mount --pid --fork --kill-child debootstrap --variant=minbase "$suite" "$root" "$main"

	printf 'deb %s %s main\n' "$main" "$suite" "$security" "$suite-security" \
		>"$root/etc/apt/sources.list"
	{
		apt-config dump | grep -E '^Acquire::(Check-|https?::Proxy)' || true
		echo 'APT::Install-Recommends "false"; Dpkg::Use-Pty "false";'
	} >"$root/etc/apt/apt.conf.d/guest"
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$root/usr/sbin/policy-rc.d"
	printf 'MODULES=list\nRESUME=none\nFSTYPE=ext4\n' >"$root/etc/initramfs-tools/conf.d/guest"
	inside "$root" apt-get -q update
	inside "$root" apt-get -qy install "${GUEST_PACKAGES[@]}"
	printf '%s\n' virtio_pci virtio_blk ext4 crc32c_generic >>"$root/etc/initramfs-tools/modules"
	inside "$root" apt-get -qy install linux-{image,headers}-"${KERNEL_FLAVOUR[$suite]}"
	inside "$root" apt-get clean
}

# fresh_root SUITE DIR: DIR becomes a system with a kernel, DKMS and zram's clients.
fresh_root() {
	local base
	base=$CACHE/system-$1-$({ declare -f bootstrap slim_down && echo "${GUEST_PACKAGES[@]}"; } |
		sha256sum | cut -c-8)
	cached "$base" bootstrap "$1"
	rm -rf "$2"
	cp -a --reflink=auto "$base/root" "$2"
}
