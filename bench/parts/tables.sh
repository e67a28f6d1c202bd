# shellcheck shell=bash
# Filter tables, and single look-ups and adds.

sql -f bench/parts/tables.sql
compare_throughput 'bf_table_contains, against a primary-key look-up' '>= 0.9' 1 \
	"SELECT bf_table_contains('seen', lpad(:key, 20, '0'))" \
	"SELECT EXISTS (SELECT FROM plain WHERE key = lpad(:key, 20, '0'))"
compare_throughput 'bf_table_add from 4 connections, against INSERT' '>= 0.7' 4 \
	"SELECT bf_table_add('seen', lpad(:new, 20, '0'))" \
	"INSERT INTO plain VALUES (lpad(:new, 20, '0')) ON CONFLICT DO NOTHING"

# Batches of new keys in one table, and in a table for each connection.  :client_id counts from 0.
batch="ARRAY(SELECT :new::int8 + i FROM generate_series(1, 1000) i)"
sql -c "SELECT count(bf_table_create('shard_' || i, 1e7)) AS made FROM generate_series(0, 7) i" >/dev/null
compare_connections() {
	local many=() one=()

	for _ in 1 2 3; do
		many+=("$(throughput 8 "$2")")
		one+=("$(throughput 1 "$2")")
	done
	sql -c "CALL report('$1', NULL, round(shortest_time('${one[*]}') / shortest_time('${many[*]}'), 2))"
}
compare_connections 'Batches of 1,000 new keys, 8 connections against 1' \
	"SELECT cardinality(bf_table_add_all('shard_0', $batch))"
compare_connections 'The same with a table for each connection' \
	"SELECT cardinality(bf_table_add_all(('shard_' || :client_id)::regclass, $batch))"
sql -c 'CREATE TABLE numbers (key int8 PRIMARY KEY)'
compare_connections 'The same for INSERT into a primary key' \
	"INSERT INTO numbers SELECT unnest($batch) ON CONFLICT DO NOTHING"
