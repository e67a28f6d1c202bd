# shellcheck shell=bash
# Plans with the index, and what its planner hook costs a table that has none.

sql -f bench/parts/index_plans.sql

OUR_OPTIONS='-c session_preload_libraries=bloomfilter' \
	compare_throughput 'Planning with no such index: the library loaded, against not' '<= 1.02' 1 \
	"EXPLAIN SELECT * FROM fact WHERE name ~ 'user1'" "EXPLAIN SELECT * FROM fact WHERE name ~ 'user1'"
