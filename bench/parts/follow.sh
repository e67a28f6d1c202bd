# shellcheck shell=bash
# Inserts into a table that a filter table follows, against the same table with no filter.

sql -f bench/parts/follow.sql
for type in plain counting; do
	sql -c "CALL make_followed('followed', '$type', 2e6, 'PRIMARY KEY')" \
		-c "CALL make_followed('unfollowed', 'none', 0, 'PRIMARY KEY')"
	for table in followed unfollowed; do
		sql -c "INSERT INTO $table SELECT md5(i::text) FROM generate_series(1, 1000000) i" -c "VACUUM $table"
	done

	insert='INSERT INTO TABLE VALUES (md5(:new::text)) ON CONFLICT DO NOTHING'
	compare_throughput "Single-row inserts from 4 connections, followed by a $type table" '>= 0.4' 4 \
		"${insert/TABLE/followed}" "${insert/TABLE/unfollowed}"
	insert='INSERT INTO TABLE SELECT md5((:new::int8 + i)::text) FROM generate_series(1, 100) i ON CONFLICT DO NOTHING'
	compare_throughput "100-row inserts from 4 connections, followed by a $type table" '>= 0.3' 4 \
		"${insert/TABLE/followed}" "${insert/TABLE/unfollowed}"
done
sql <<-END
	SELECT deadlocks FROM pg_stat_database WHERE datname = current_database() \gset
	CALL report('Deadlocks among those inserts', '<= 0', :deadlocks);
	DROP TABLE followed, followed_filter, unfollowed;
END

sql -c 'CALL make_partitioned(1000)'
compare_throughput 'A look-up that follows 1,000 partitions, against a plain table' '>= 0.9' 1 \
	"SELECT bf_table_contains('split_filter', :key::text)" "SELECT bf_table_contains('whole_filter', :key::text)"
sql -c 'DROP TABLE split, split_filter, whole, whole_filter'
