# shellcheck shell=bash
# Counting and expiring filter tables, and single look-ups, removals and adds.

# compare_kinds WORK TARGET CLIENTS STATEMENT BASELINE KIND...: KIND in the first and the fourth
# stands for each table in turn.  They share the baseline's runs.
compare_kinds() {
	local kind theirs=''
	local -A ours

	for _ in 1 2 3; do
		for kind in "${@:6}"; do
			ours[$kind]+=" $(throughput "$3" "${4/KIND/$kind}")"
		done
		theirs+=" $(throughput "$3" "$5")"
	done
	for kind in "${@:6}"; do
		sql -v work="${1/KIND/$kind}" -v target="$2" -v ours="${ours[$kind]# }" -v theirs="${theirs# }" <<-END
			CALL report_times(:'work', :'target', shortest_time(:'ours'), shortest_time(:'theirs'));
		END
	done
}

sql -f bench/parts/forgetting.sql
compare_kinds 'bf_table_contains in the KIND table, against a primary-key look-up' '>= 0.9' 1 \
	"SELECT bf_table_contains('KIND', lpad(:key, 20, '0'))" \
	"SELECT EXISTS (SELECT FROM exact WHERE key = lpad(:key, 20, '0'))" counting expiring

# Each side draws its keys from a sequence, scattered, so that every removal finds one and writes.
sql -c 'CREATE SEQUENCE ours CACHE 100' -c 'CREATE SEQUENCE theirs CACHE 100'
compare_kinds 'bf_table_remove from 4 connections, against DELETE' '>= 0.7' 4 \
	"SELECT bf_table_remove('KIND', (SELECT lpad((nextval('ours') * 618033 % 1000000)::text, 20, '0')))" \
	"DELETE FROM exact WHERE key = (SELECT lpad((nextval('theirs') * 618033 % 1000000)::text, 20, '0'))" counting
sql -c 'DROP SEQUENCE ours, theirs'

compare_kinds 'bf_table_add in the KIND table from 4 connections, against INSERT' '>= 0.7' 4 \
	"SELECT bf_table_add('KIND', lpad(:new, 20, '0'))" \
	"INSERT INTO exact VALUES (lpad(:new, 20, '0')) ON CONFLICT DO NOTHING" counting expiring
