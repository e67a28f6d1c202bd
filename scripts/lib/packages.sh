# shellcheck shell=bash
# Install the Debian packages that a command needs and the machine lacks.

fail() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

as_root() {
	if ((EUID == 0)); then
		"$@"
	else
		sudo "$@"
	fi
}

# Installing a server package would create and start a system cluster.
apt_install() {
	local setting=/etc/postgresql-common/createcluster.d/bloomfilter.conf status=0

	as_root mkdir -p "${setting%/*}" || return
	echo 'create_main_cluster = false' | as_root tee "$setting" >/dev/null
	as_root apt-get update -qq &&
		as_root env DEBIAN_FRONTEND=noninteractive \
			apt-get install -y -qq --no-install-recommends --no-upgrade "$@" >/dev/null ||
		status=$?
	as_root rm "$setting"
	return "$status"
}

need_packages() {
	local package missing=()

	# On other systems the tools are the user's to provide.
	command -v dpkg-query >/dev/null || return 0

	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) =~ ^installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]} > 0)) || return 0

	((EUID == 0)) || command -v sudo >/dev/null ||
		fail "install these packages as root, and try again: ${missing[*]}"
	echo "Installing ${missing[*]}"

	# Suites that run at the same time take turns with apt, by locking its directory.
	{ flock 9 && apt_install "${missing[@]}" 9<&-; } 9</var/lib/dpkg ||
		fail "could not install ${missing[*]}"
}

# What it takes to build the extension and run a server.  Sets PG_CONFIG if the user has not.
need_postgres() {
	need_packages gcc make libc6-dev libxxhash-dev
	if [[ -z ${PG_CONFIG:-} ]]; then
		need_packages postgresql-15 postgresql-server-dev-15
		PG_CONFIG=/usr/lib/postgresql/15/bin/pg_config
		[[ -x $PG_CONFIG ]] || PG_CONFIG=pg_config
	fi
	command -v "$PG_CONFIG" >/dev/null ||
		fail "cannot find $PG_CONFIG; set PG_CONFIG to the pg_config of PostgreSQL 15 or later"
}
