# shellcheck shell=bash
# What the scripts share. They source this from the project's root.

BUILD=${BUILD:-build}

is_installed() {
	[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$1" 2>/dev/null) =~ (^|$'\n')installed ]]
}

apt_get() {
	local as_root=()
	((EUID == 0)) || as_root=(sudo)
	"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq "$@"
}

update_package_lists() {
	[[ -v package_lists_updated ]] || apt_get update
	package_lists_updated=1
}

install_missing() {
	if ! command -v dpkg-query >/dev/null; then
		echo "This is not Debian or Ubuntu. Assuming that you have: $*" >&2
		return
	fi
	local package missing=()
	for package; do
		is_installed "$package" || missing+=("$package")
	done
	((${#missing[@]})) || return 0
	echo "Installing ${missing[*]}" >&2
	update_package_lists
	apt_get install -y --no-install-recommends "${missing[@]}"
}

install_build_tools() {
	install_missing gcc libc6-dev meson pkg-config libelf-dev libdeflate-dev zlib1g-dev \
		libarchive-dev libcmocka-dev
}

# JDK 17, or the default one where the distribution has no 17.
install_jdk() {
	local package=openjdk-17-jdk-headless
	if command -v dpkg-query >/dev/null && ! is_installed "$package"; then
		is_installed default-jdk-headless || update_package_lists
		[[ $(apt-cache search --names-only "^$package$") ]] || package=default-jdk-headless
	fi
	install_missing "$package"
}

jdk_home() {
	local compilers=(/usr/lib/jvm/java-17-openjdk-*/bin/javac)
	[[ -x ${compilers[0]} ]] || compilers=("$(readlink -f "$(command -v javac)")")
	echo "${compilers[0]%/bin/javac}"
}

# build DIRECTORY [MESON OPTION...]: the options count only for a new directory.
build() {
	[[ -e $1/build.ninja ]] || meson setup "$@" || return
	meson compile -C "$1"
}
