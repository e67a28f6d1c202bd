# shellcheck shell=bash
# Build, install and run the extension in a temporary directory.
#
# PostgreSQL finds its files relative to its programs, so a copy of those among links to
# everything else is a private installation.  Nothing is written to the checkout or to the
# system's own.

project=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

# shellcheck source=scripts/lib/packages.sh
. "$project/scripts/lib/packages.sh"

# PostgreSQL refuses to run as root.
as_user() {
	if ((EUID == 0)); then
		setpriv --reuid=nobody --regid="$(id -g nobody)" --clear-groups env HOME="$sandbox" "$@"
	else
		"$@"
	fi
}

give_to_user() {
	((EUID != 0)) || chown -R nobody: "$@"
}

# Enough for the user to add files.  Those already there may be links to files outside the sandbox.
give_folders_to_user() {
	((EUID != 0)) || find "$1" -type d -exec chown nobody: {} +
}

stop_all_servers() {
	local pid_file

	while IFS= read -r pid_file; do
		as_user "$("$PG_CONFIG" --bindir)/pg_ctl" stop -s -m immediate -D "${pid_file%/*}" || true
	done < <(find "$sandbox" -ignore_readdir_race -name postmaster.pid)
}

close_sandbox() {
	stop_all_servers
	cd / && chmod -R u+w "$sandbox" && rm -rf "$sandbox"
}

# Sets sandbox, and makes it the working directory.
open_sandbox() {
	local parent=${TMPDIR:-/tmp}

	# PGXS cannot handle spaces, and the path of a socket must be short.
	if ! [[ $parent =~ ^/[[:alnum:]/._-]{0,40}$ ]] || ! sandbox=/ as_user test -x "$parent"; then
		parent=/tmp
	fi
	umask 022
	sandbox=$(mktemp -d "$parent/bloomfilter.XXXXXX")
	trap close_sandbox EXIT
	trap 'exit 130' INT TERM HUP
	give_to_user "$sandbox"
	cd "$sandbox" || exit

	# The user's own connection settings must not lead anywhere else.
	local pg_config=${PG_CONFIG:-}
	unset "${!PG@}"
	PG_CONFIG=$pg_config
	export TMPDIR=$sandbox LC_ALL=C.UTF-8
}

# Show a command's output only if it fails.
quietly() {
	local output

	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

# copy_project DIRECTORY: the sources, without anything built from them.
copy_project() {
	mkdir -p "$1"
	tar -C "$project" -c --exclude='*.o' --exclude='*.so' --exclude='*.bc' \
		Makefile README.md bloomfilter.control bench docs expected scripts sql src test |
		tar -C "$1" -x --no-same-permissions
	give_to_user "$1"
}

# use_installation PG_CONFIG DIRECTORY: sets bindir to that of the copy there, and puts it on PATH.
use_installation() {
	bindir=$2$("$1" --bindir)
	PATH=$bindir:$PATH
}

# copy_installation PG_CONFIG DIRECTORY: make the copy, and use it.
copy_installation() {
	local option from

	for option in bindir sharedir pkglibdir libdir includedir-server; do
		from=$("$1" --$option)
		mkdir -p "$2$from"
		case $option in
		bindir) find "$from/" -maxdepth 1 \( -name 'p[gs]*' -o -name 'post*' -o -name initdb \) \
			-exec cp -Lt "$2$from" {} + ;;
		libdir) find "$from/" -maxdepth 1 -name 'lib*' -exec cp -snt "$2$from" {} + 2>/dev/null || true ;;
		*) cp -rsn "$from/." "$2$from" ;;
		esac
	done
	find "$2" -type l -name 'bloomfilter*' -delete
	find "$2" -type d -exec chmod u+w {} +
	give_folders_to_user "$2"
	use_installation "$@"
	[[ $("$bindir/pg_config" --pkglibdir) == "$2"/* ]] ||
		fail "the installation of $1 does not work from a copy; use \"make install installcheck\""
}

# build_extension NAME [MAKE_ARGUMENT...]: install under $bindir from NAME/build, and go there.
build_extension() {
	copy_project "$sandbox/$1/build"
	cd "$sandbox/$1/build" || exit
	quietly as_user make -s -j"$(nproc)" PG_CONFIG="$bindir/pg_config" "${@:2}" install
}

# install_extension PG_CONFIG NAME [MAKE_ARGUMENT...]: both of the above.
install_extension() {
	copy_installation "$1" "$sandbox/$2/root"
	build_extension "${@:2}"
}

# start_server DIRECTORY [SETTING...]: listens only on a socket in it, where PGHOST then points.
start_server() {
	export PGHOST=$1 PGUSER=postgres PGDATABASE=postgres
	[[ -d $PGHOST ]] ||
		quietly as_user initdb --no-sync -U postgres -A trust -E UTF8 --no-locale -D "$PGHOST"
	printf '%s\n' "listen_addresses = ''" "unix_socket_directories = '$PGHOST'" "${@:2}" \
		>>"$PGHOST/postgresql.conf"
	as_user pg_ctl start -s -t 600 -D "$PGHOST" -l "$PGHOST/server.log" || {
		cat "$PGHOST/server.log" >&2
		return 1
	}
}

stop_server() {
	as_user pg_ctl stop -s -t 600 -m fast -D "$PGHOST"
}

run_psql() {
	as_user psql -X -q -v ON_ERROR_STOP=1 -P pager=off "$@"
}
