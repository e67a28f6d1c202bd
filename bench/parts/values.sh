# shellcheck shell=bash
# Values, and one probe of a stored filter in each statement.

sql -f bench/parts/values.sql
compare_throughput 'One probe of a stored 120 MB filter, against fetching its row' '<= 2' 1 \
	'SELECT bf_contains(filter, :key::int8) FROM largest WHERE id = 1' \
	'SELECT id = :key::int8 FROM largest WHERE id = 1'
