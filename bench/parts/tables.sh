# shellcheck shell=bash
# Filter tables, and single look-ups and adds.

sql -f bench/parts/tables.sql
compare_throughput 'bf_table_contains, against a primary-key look-up' '>= 0.9' 1 \
	"SELECT bf_table_contains('seen', lpad(:key, 20, '0'))" \
	"SELECT EXISTS (SELECT FROM plain WHERE key = lpad(:key, 20, '0'))"
compare_throughput 'bf_table_add from 4 connections, against INSERT' '>= 0.7' 4 \
	"SELECT bf_table_add('seen', lpad(:new, 20, '0'))" \
	"INSERT INTO plain VALUES (lpad(:new, 20, '0')) ON CONFLICT DO NOTHING"
