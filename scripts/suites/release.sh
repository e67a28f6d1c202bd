# shellcheck shell=bash disable=SC2154
# Suites of scripts/test for what a release promises: its packages, and every server version.

# The README's SQL, as a user who is no superuser, on whatever is installed under $bindir.
check_readme() {
	start_server "$sandbox/data-$1" 'fsync = off'
	run_psql -c 'CREATE ROLE reader LOGIN' -c 'GRANT CREATE ON DATABASE postgres TO reader' \
		-c 'GRANT CREATE ON SCHEMA public TO reader'
	(
		cd "$sandbox/sources" || exit
		check_page README.md -U reader
		check_updated check_page README.md
	)
	stop_server
	echo "ok - $1"
}

# The default build, in a server on a processor without AVX2.
check_old_processor() {
	local query="SELECT md5(bf_agg(i, 1000, 1e-4)::text) || bf_estimated_count(bf_agg(i)) ||
		bf_contains(bf_agg(i), 5) AS result FROM generate_series(1, 1000) i" native emulated

	need_packages qemu-user
	start_server "$sandbox/old-processor"
	native=$(run_psql -At -c 'CREATE EXTENSION bloomfilter' -c "$query")
	stop_server
	emulated=$(echo "${query//$'\n'/ }" |
		as_user qemu-x86_64 -cpu qemu64 "$bindir/postgres" --single -D "$PGHOST" postgres 2>&1)
	[[ $emulated == *"result = \"$native\""* ]]
	echo "ok - x86_64 without AVX2"
}

# install_from DIRECTORY NAME
install_from() {
	give_to_user "$1"
	copy_installation "$PG_CONFIG" "$sandbox/$2/root"
	quietly as_user make -s -C "$1" -j"$(nproc)" PG_CONFIG="$bindir/pg_config" install
}

# The archive is built once, for both the Debian package and "make install".
suite_packages() {
	need_packages git
	copy_project sources
	quietly as_user make -s -C sources PG_CONFIG="$PG_CONFIG" dist
	as_user tar -xf sources/bloomfilter-*.tar.gz
	quietly as_user make -s -C bloomfilter-[0-9]* -j"$(nproc)" PG_CONFIG="$PG_CONFIG" deb

	install_from bloomfilter-[0-9]* archive
	check_readme archive

	copy_installation "$PG_CONFIG" "$sandbox/deb/root"
	dpkg-deb -x bloomfilter-[0-9]*/*.deb "$sandbox/deb/root"
	check_readme deb
	[[ $(uname -m) != x86_64 ]] || check_old_processor

	[[ -e $project/.git ]] || return 0
	git clone -q --no-hardlinks "$project" checkout
	if diff -rq -x '.*' -x '*.tar.gz' checkout sources >/dev/null; then
		echo "ok - clone, which has the same files"
	else
		install_from checkout clone
		check_readme clone
	fi
}

# Move the fixtures from the server in the given directory to that in $bindir.
check_upgrade() {
	local old=$sandbox/upgrade-old new=$sandbox/upgrade-new

	PATH=$1:$PATH start_server "$old" 'fsync = off'
	run_psql -c 'CREATE EXTENSION bloomfilter' -f test/compat/1.2-dump.sql -f test/compat/index.sql >/dev/null
	stop_server
	quietly as_user initdb --no-sync --no-data-checksums -U postgres -E UTF8 --no-locale -D "$new"
	unset PGHOST
	quietly as_user pg_upgrade -U postgres -b "$1" -B "$bindir" -d "$old" -D "$new" -s "$sandbox"
	start_server "$new"
	run_psql -At -f test/compat/check.sql -f test/compat/check_counts.sql -f test/compat/check_follow.sql \
		-f test/compat/check_index.sql |
		diff - <(printf '%s|t\n' values tables sketches forgetting following index)
	echo "ok - pg_upgrade"
}

# check_version MAJOR: fetch that server, build for it, and test.
check_version() {
	local server=$sandbox/conda-$1

	# Two of micromamba at once could both be unpacking the same package in its cache.
	quietly flock "$sandbox" micromamba create -y -p "$server" --override-channels -c conda-forge \
		"postgresql=$1" gcc_linux-64 sysroot_linux-64=2.17 xxhash
	give_folders_to_user "$server"
	bindir=$server/bin
	PATH=$bindir:$PATH
	postgres --version
	build_extension "$1" COPT='-Werror -DUSE_ASSERT_CHECKING'

	# The sql suite tests this version.
	[[ $("$PG_CONFIG" --version) != "PostgreSQL $1"* ]] || return 0

	start_server "$sandbox/data-$1" 'fsync = off'
	installcheck
	stop_server
}

# pg_upgrade needs a new server that is patched no earlier than the old, so 15 is fetched too.
suite_versions() {
	command -v micromamba >/dev/null || fail "micromamba is needed to fetch the servers"
	side_by_side check_version 18 17 16 15

	bindir=$sandbox/conda-18/bin
	PATH=$bindir:$PATH
	cd 18/build || exit
	check_upgrade "$sandbox/conda-15/bin"
}
