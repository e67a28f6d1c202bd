# shellcheck shell=bash disable=SC2154
# Suites of scripts/test that use the extension in a server.

# use_build NAME: go to the "default" build, which users get, or to the one with "assertions".
# The first suite that asks for one makes it, and any other waits.
use_build() {
	local build=$shared/$1 options=-Werror

	[[ $1 == default ]] || options+=' -DUSE_ASSERT_CHECKING'
	{
		flock 9
		[[ -e $build/installed ]] || sandbox=$shared install_extension "$PG_CONFIG" "$1" COPT="$options"
		touch "$build/installed"
	} 9>"$build.lock"
	use_installation "$PG_CONFIG" "$build/root"
	cd "$build/build" || exit
}

# The regression and isolation tests, from the current directory's build.
installcheck() {
	as_user make -s PG_CONFIG="$bindir/pg_config" installcheck || {
		cat regression.diffs output_iso/regression.diffs 2>/dev/null | head -n 500
		return 1
	}
}

suite_sql() {
	use_build assertions
	start_server "$sandbox/data" 'fsync = off'
	installcheck
}

# tap FILE...
tap() {
	local source

	need_packages perl libipc-run-perl
	source=$(dirname "$("$bindir/pg_config" --pgxs)")/..
	as_user env PG_REGRESS="$source/test/regress/pg_regress" TESTDIR="$sandbox" \
		TESTDATADIR="$sandbox/tmp_check" TESTLOGDIR="$sandbox/tmp_check/log" \
		prove -I "$source/test/perl" -I test/t "$@" || {
		tail -n 40 "$sandbox"/tmp_check/log/regress_log_*
		return 1
	}
}

suite_tap() {
	need_packages golang-go golang-github-willf-bloom-dev default-jdk-headless libguava-java
	use_build assertions
	quietly as_user make -s -C test/module PG_CONFIG="$bindir/pg_config" COPT=-Werror install
	as_user env GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE="$sandbox/go" GOFLAGS= \
		go build -o test/go/peer test/go/peer.go
	as_user javac -Xlint:all -Werror -cp /usr/share/java/guava.jar:/usr/share/java/error_prone_annotations.jar \
		test/java/GuavaPeer.java
	tap test/t/*.pl
}

suite_limits() {
	use_build default
	tap -v test/limits/*.pl
}

sql_examples() {
	# shellcheck disable=SC2016
	sed -n '/^```sql$/,/^```$/{/^```/!p}' "$1"
}

# check_page PAGE [PSQL_OPTION...]: run its examples in order, and compare what they print.
check_page() {
	local name=test/docs/${1##*/}

	name=${name%.md}
	{
		[[ ! -f $name.sql ]] || cat "$name.sql"
		sql_examples "$1"
	} | run_psql "${@:2}" 2>&1 | sed 's/ *$//' | diff -u "$name.out" -
}

# use_new_database NAME: the commands that follow connect to it.
use_new_database() {
	run_psql -v name="$1" <<<'CREATE DATABASE :"name"'
	export PGDATABASE=$1
}

# check_updated FUNCTION FILE: the file's SQL creates the extension.  For each earlier release, call
# the function on the rest of the file, in a database that was updated from that release.
check_updated() {
	local rest=$sandbox/${2##*/} script release

	grep -vx 'CREATE EXTENSION bloomfilter;' "$2" >"$rest"
	for script in sql/bloomfilter--*--*.sql; do
		release=${script#*--}
		release=${release%--*}
		use_new_database "$release"
		run_psql -c "CREATE EXTENSION bloomfilter VERSION '$release'" -c 'ALTER EXTENSION bloomfilter UPDATE'
		"$1" "$rest"
		echo "ok - $2, updated from $release"
	done
}

# check_new_and_updated FUNCTION FILE: the same, after calling it on the whole file in a new database.
check_new_and_updated() {
	use_new_database new
	"$1" "$2"
	echo "ok - $2"
	check_updated "$@"
}

suite_docs() {
	local page

	use_build default
	start_server "$sandbox/data" 'fsync = off'
	check_new_and_updated check_page README.md
	for page in docs/*.md; do
		[[ -n $(sql_examples "$page") ]] || continue
		use_new_database "$page"
		run_psql -c 'CREATE EXTENSION bloomfilter'
		check_page "$page"
		echo "ok - $page"
	done
}

# check_demo SCRIPT: the keys arrive as they are, each join gives the same rows both ways, the index finds
# its row, no key is missed, and the shards merge into the whole.
check_demo() {
	local output

	load_keys
	run_psql -At -c 'SELECT json_agg(key) FROM keys' |
		diff - <(printf '%s\n' '["a", "\"b\",'\''c", "d\te", "f\\g", "\\.", "\\N", "é"]')
	output=$(run_psql -At -f "$1")
	[[ $output == *'plain|30000|'*'prefiltered|30000|'*'plain|7000|'*'prefiltered|7000|'*'bloomfilter|'*'|1|'*$'\n0|'*'|t' ]] || fail "the demo printed: $output"
}

suite_demo() {
	use_build default
	[[ $(printf 'a\n\xe9\n' | read_keys latin1 2>&1) == *"latin1 is not UTF-8 text (see line 2)"* ]]
	[[ $(printf 'a\0\n\0' | read_keys utf16 2>&1) == *"utf16 is not UTF-8"* ]]
	echo "ok - other encodings"

	start_server "$sandbox/data" 'fsync = off'
	printf '\xef\xbb\xbfa\r\n\r\n \n"b",\x27c\r\nd\te\rf\\g\n\\.\n\\N\n\xc3\xa9' | read_keys sample
	check_new_and_updated check_demo scripts/demo.sql
}

# The sql suite runs the project's own selection; VECTORS names a directory with more.
suite_vectors() {
	local apache

	[[ -n ${VECTORS:-} ]] || fail "set VECTORS to the directory that test/vectors/README.md describes"
	cat "$VECTORS"/*.jsonl "$VECTORS"/1.1/*.jsonl >all.jsonl
	apache=$(od -An -v -tx1 "$VECTORS/bloom_filter.xxhash.bin")

	use_build assertions
	start_server "$sandbox/data" 'fsync = off'
	run_psql -At -v vectors="$sandbox/all.jsonl" -v apache="$apache" -c 'CREATE EXTENSION bloomfilter' \
		-f test/vectors/check.sql -f test/vectors/apache.sql | tee "$sandbox/results"

	# A scheme that has no vectors would otherwise pass.
	sed 's/|[0-9]*|/|/' "$sandbox/results" |
		diff <(printf '%s|t\n' cuckoo go guava parquet redis spark subms apache) -
}

# Without a server built for it, Valgrind sees only the ends of whole blocks of memory.
suite_valgrind() {
	need_packages valgrind
	use_build default
	start_server "$sandbox/data" 'fsync = off' 'jit = off'
	stop_server
	as_user valgrind -q --suppressions=test/valgrind.supp --log-file="$PGHOST/valgrind-%p" \
		postgres -D "$PGHOST" >"$PGHOST/server.log" 2>&1 &
	for _ in {1..120}; do
		pg_isready -q && break
		sleep 1
	done
	installcheck
	stop_server

	# Valgrind is still reporting and removing its files when the server counts as stopped.
	wait $!
	! cat "$PGHOST"/valgrind-* | grep .
}
