# shellcheck shell=bash
# What the scripts share. They source this from the project's root.

BUILD=${BUILD:-build}
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/heapdump
# What a static binary links besides the compiler's own: all that libarchive needs is among them,
# since its package does not bring those.
# shellcheck disable=SC2034 # the scripts use it
STATIC_LIBRARIES=(libelf-dev zlib1g-dev libdeflate-dev libarchive-dev libacl1-dev libbz2-dev
	libicu-dev liblz4-dev liblzma-dev libxml2-dev libzstd-dev nettle-dev libsqlite3-dev libedit-dev
	libjansson-dev libncurses-dev libbsd-dev libmd-dev)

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
		libarchive-dev libsqlite3-dev libjansson-dev libedit-dev libcmocka-dev
}

install_npm() {
	command -v npm >/dev/null || install_missing npm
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

# debian_apt PROGRAM ARCHITECTURE RELEASE ARGUMENT...: apt-get or apt-cache with package lists of
# their own, so that this machine gains no architecture and no source. An empty RELEASE is its own.
debian_apt() {
	local state=$CACHE/apt/$2-${3:-own} mirror
	local options=(-qq -o "APT::Architecture=$2" -o "APT::Architectures=$2" -o "Dir::State=$state"
		-o "Dir::State::status=$state/status" -o "Dir::Cache=$state" -o Acquire::Languages=none
		-o "APT::Sandbox::User=$(id -un)" -o "Dir::Etc::SourceParts=$state/parts"
		-o "Dir::Etc::SourceList=$state/sources.list")
	if [[ ! $(find "$state/status" -mmin -60 2>/dev/null) ]]; then
		update_package_lists >&2
		mkdir -p "$state"/{lists/partial,parts}
		# shellcheck disable=SC2016 # apt expands it
		mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
		# shellcheck source=/dev/null
		echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror" \
			"${3:-$(source /etc/os-release && echo "$VERSION_CODENAME")} main" >"$state/sources.list"
		apt-get "${options[@]}" update >&2 && touch "$state/status" || return
	fi
	"$1" "${options[@]}" "${@:4}"
}

# unpack_debian DIRECTORY ARCHITECTURE RELEASE PACKAGE... [-- TAR_OPTION...]: without installing
# them, and without the packages that they depend on.
unpack_debian() {
	local root=$1 source=("$2" "$3") packages=() downloads file name
	for ((name = 4; name <= $#; name++)); do
		[[ ${!name} != -- ]] || break
		packages+=("${!name}")
	done
	local tar_options=("${@:name+1}")
	mkdir -p "$root"/usr/{bin,lib,lib64,sbin}
	for name in bin lib lib64 sbin; do
		ln -sfn "usr/$name" "$root/$name"
	done
	downloads=$(mktemp -d)
	(cd "$downloads" && debian_apt apt-get "${source[@]}" download "${packages[@]}") || return
	for file in "$downloads"/*.deb; do
		dpkg-deb --fsys-tarfile "$file" |
			tar -x --keep-directory-symlink -C "$root" "${tar_options[@]}" || return
	done
	rm -r "$downloads"
}

# unpack_kernel DIRECTORY ARCHITECTURE RELEASE [FLAVOUR]: with the modules that a guest needs.
unpack_kernel() {
	local kernel
	kernel=$(debian_apt apt-cache "$2" "$3" depends "linux-image-${4:-$2}" |
		awk '/Depends: linux-image/ { print $2; exit }')
	local modules=('*/virtio*.ko*' '*/9p*.ko*' '*/kernel/fs/*' '*/crc*.ko*')
	if [[ $3 == unstable ]]; then # it has the two parts in packages of their own
		unpack_debian "$1" "$2" "$3" "${kernel/image/binary}" &&
			unpack_debian "$1" "$2" "$3" "${kernel/image/modules}" -- --wildcards "${modules[@]}"
	else
		unpack_debian "$1" "$2" "$3" "$kernel" -- --wildcards '*/vmlinuz-*' "${modules[@]}"
	fi
}
