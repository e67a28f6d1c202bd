# shellcheck shell=bash disable=SC2154
# Suites of scripts/test that use the extension in a server.

# The regression and isolation tests, from the current directory's build.
installcheck() {
	as_user make -s PG_CONFIG="$bindir/pg_config" installcheck || {
		cat regression.diffs output_iso/regression.diffs 2>/dev/null | head -n 500
		return 1
	}
}

suite_sql() {
	start_server "$sandbox/sql" 'fsync = off'
	installcheck
}

# tap FILE...
tap() {
	local source

	need_packages perl libipc-run-perl
	quietly as_user make -s -C test/module PG_CONFIG="$bindir/pg_config" COPT=-Werror install
	source=$(dirname "$("$bindir/pg_config" --pgxs)")/..
	as_user env PG_REGRESS="$source/test/regress/pg_regress" TESTDIR="$PWD" \
		TESTDATADIR="$PWD/tmp_check" TESTLOGDIR="$PWD/tmp_check/log" \
		prove -I "$source/test/perl" -I test/t "$@" || {
		tail -n 40 tmp_check/log/regress_log_*
		return 1
	}
}

suite_tap() {
	need_packages golang-go golang-github-willf-bloom-dev default-jdk-headless libguava-java
	as_user env GO111MODULE=off GOPATH=/usr/share/gocode GOCACHE="$sandbox/go" GOFLAGS= \
		go build -o test/go/peer test/go/peer.go
	as_user javac -Xlint:all -Werror -cp /usr/share/java/guava.jar:/usr/share/java/error_prone_annotations.jar \
		test/java/GuavaPeer.java
	tap test/t/*.pl
}

suite_limits() {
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

suite_docs() {
	local page

	start_server "$sandbox/docs" 'fsync = off'
	for page in README.md docs/*.md; do
		[[ -n $(sql_examples "$page") ]] || continue
		run_psql -v name="$page" <<<'CREATE DATABASE :"name"'
		[[ $page == README.md ]] || run_psql -d "$page" -c 'CREATE EXTENSION bloomfilter'
		check_page "$page" -d "$page"
		echo "ok - $page"
	done
}

suite_demo() {
	local output

	start_server "$sandbox/demo" 'fsync = off'
	printf '\xef\xbb\xbfa\r\n\r\n \n"b",\x27c\r\nd\te\rf\\g\n\\.\n\\N\n\xc3\xa9' | read_keys sample
	load_keys
	run_psql -At -c 'SELECT json_agg(key) FROM keys' |
		diff - <(printf '%s\n' '["a", "\"b\",'\''c", "d\te", "f\\g", "\\.", "\\N", "é"]')
	echo "ok - awkward keys"

	[[ $(printf 'a\n\xe9\n' | read_keys latin1 2>&1) == *"latin1 is not UTF-8 text (see line 2)"* ]]
	[[ $(printf 'a\0\n\0' | read_keys utf16 2>&1) == *"utf16 is not UTF-8"* ]]
	echo "ok - other encodings"

	# Both joins give the same rows, no key is missed, and the shards merge into the whole.
	output=$(run_psql -At -f scripts/demo.sql)
	[[ $output == *'plain|30000|'*'prefiltered|30000|'*$'\n0|'*'|t' ]]
	echo "ok - demo"
}

# The sql suite runs the project's own selection; VECTORS names a directory with more.
suite_vectors() {
	local result

	[[ -n ${VECTORS:-} ]] || required='' skip "VECTORS is not set"
	mkdir "$sandbox/vectors"
	cat "$VECTORS"/*.jsonl "$VECTORS"/1.1/*.jsonl >"$sandbox/vectors/all.jsonl"
	start_server "$sandbox/vectors-data" 'fsync = off'
	result=$(run_psql -At -v vectors="$sandbox/vectors/all.jsonl" \
		-v apache="$(od -An -v -tx1 "$VECTORS/bloom_filter.xxhash.bin")" \
		-c 'CREATE EXTENSION bloomfilter' -f test/vectors/check.sql -f test/vectors/apache.sql)
	echo "$result"
	[[ $result == *"|t" && $result != *"|f"* && $result != *failed* ]]
}

# Without a server built for it, Valgrind sees only the ends of whole blocks of memory.
suite_valgrind() {
	need_packages valgrind
	start_server "$sandbox/valgrind" 'fsync = off' 'jit = off'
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
