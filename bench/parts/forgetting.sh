# shellcheck shell=bash
# Counting and expiring filter tables, and single look-ups, removals and adds.

sql -f bench/parts/forgetting.sql
for kind in counting expiring; do
	compare_throughput "bf_table_contains in the $kind table, against a primary-key look-up" '>= 0.9' 1 \
		"SELECT bf_table_contains('$kind', lpad(:key, 20, '0'))" \
		"SELECT EXISTS (SELECT FROM exact WHERE key = lpad(:key, 20, '0'))"
done

# Both sides take their keys in turn from a sequence, so that every removal finds one and writes.
sql -c 'CREATE SEQUENCE ours CACHE 100' -c 'CREATE SEQUENCE theirs CACHE 100'
compare_throughput 'bf_table_remove from 4 connections, against DELETE' '>= 0.7' 4 \
	"SELECT bf_table_remove('counting', (SELECT lpad((nextval('ours') * 618033 % 1000000 + 1)::text, 20, '0')))" \
	"DELETE FROM exact WHERE key = (SELECT lpad((nextval('theirs') * 618033 % 1000000 + 1)::text, 20, '0'))"

for kind in counting expiring; do
	compare_throughput "bf_table_add in the $kind table from 4 connections, against INSERT" '>= 0.7' 4 \
		"SELECT bf_table_add('$kind', lpad(:new, 20, '0'))" \
		"INSERT INTO exact VALUES (lpad(:new, 20, '0')) ON CONFLICT DO NOTHING"
done
