# shellcheck shell=bash
# The index, and single-row inserts into its table.

sql -f bench/parts/index.sql

compare_throughput 'Single-row inserts from 4 connections, against the B-tree' '<= 1' 4 \
	"INSERT INTO traces VALUES (:new, trace(:new), 'x')" "INSERT INTO traces_btree VALUES (:new, trace(:new), 'x')"
sql -c 'DROP TABLE traces, traces_btree'
