# shellcheck shell=bash
# Automatic prefiltering, and its cost to a statement that it cannot help.

sql -f bench/parts/joins.sql

look_up='SELECT b.next FROM link1 a JOIN link2 b ON b.id = a.next WHERE a.id = :key % 10000'
OUR_OPTIONS='-c session_preload_libraries=bloomfilter -c bloomfilter.prefilter_joins=on' \
	compare_throughput 'A short prepared look-up, against the library not loaded' '<= 1.03' 1 \
	"$look_up" "$look_up"
