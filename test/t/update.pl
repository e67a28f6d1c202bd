#!/usr/bin/perl
# This library serves a database at 1.0, before and after ALTER EXTENSION ... UPDATE.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('update');

sql($node, 'CREATE DATABASE old; CREATE ROLE reader');
sql($node, "CREATE EXTENSION bloomfilter VERSION '1.0'", 'old');
sql($node, slurp_file('test/compat/1.0-dump.sql'), 'old');
sql($node, <<'SQL', 'old');
CREATE TABLE facts AS SELECT i AS k FROM generate_series(1, 100000) i;
ANALYZE facts;
CREATE VIEW matches AS
SELECT k FROM facts WHERE (SELECT bf_agg(i, 1000, 1e-9) FROM generate_series(1, 100) i) @> k;
CREATE VIEW merged AS
SELECT bf_contains_each(bf_union_agg(f), ARRAY[1, 3, 4]), bf_intersect_agg(f) @> 2 AS common
FROM (SELECT bf_agg(k, 10, 1e-9) AS f FROM facts WHERE k <= 3 GROUP BY k) parts;
REVOKE EXECUTE ON FUNCTION bf_table_info FROM PUBLIC;
GRANT EXECUTE ON FUNCTION bf_table_info TO reader;
GRANT SELECT ON fixture_table TO reader;
SQL

sub check_database
{
	my ($when) = @_;

	is( sql($node, 'BEGIN;' . slurp_file('test/compat/check.sql') . 'ROLLBACK', 'old'),
		"values|t\ntables|t", "$when: what 1.0 stored has its keys");
	is(sql($node, 'SELECT count(*) FROM matches JOIN facts USING (k); TABLE merged', 'old'),
		"100\n{t,t,f}|f", "$when: views work");
	like(sql($node, 'EXPLAIN TABLE matches', 'old'), qr/BloomScan/, "$when: scans are batched");
	is( sql($node, q{
		SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
		SELECT bf_contains_all(bf_agg(k), '{1, 100000}'::int[]), bf_agg(k, 1e5) @> 7 FROM facts}, 'old'),
		't|t', "$when: aggregates run in parallel");
	is( sql($node, q{
		SET ROLE reader;
		SELECT capacity, has_function_privilege('public', 'bf_table_info(regclass)', 'EXECUTE')
		FROM bf_table_info('fixture_table')}, 'old'),
		'100|f', "$when: grants hold");
	return;
}

my $version = q{SELECT extversion FROM pg_extension WHERE extname = 'bloomfilter'};

# Each member and its comment, with all that defines a function or an aggregate.
my $members = <<'SQL';
SELECT pg_describe_object(classid, objid, 0) AS name, description,
       CASE WHEN prokind <> 'a' THEN pg_get_functiondef(p.oid) END,
       to_jsonb(a) - '{aggtranstype, aggmtranstype}'::text[], aggtranstype::regtype
FROM pg_depend
LEFT JOIN pg_description ON (classoid, objoid) = (classid, objid)
LEFT JOIN pg_proc p ON (classid, objid) = (p.tableoid, p.oid)
LEFT JOIN pg_aggregate a ON aggfnoid = p.oid
WHERE deptype = 'e' AND refobjid = (SELECT oid FROM pg_extension WHERE extname = 'bloomfilter')
ORDER BY name
SQL

is(sql($node, $version, 'old'), '1.0', 'the database starts at 1.0');
check_database('before');

sql($node, 'ALTER EXTENSION bloomfilter UPDATE', 'old');
isnt(sql($node, $version, 'old'), '1.0', 'it is updated');
check_database('after');
is(sql($node, $members, 'old'), sql($node, $members), 'it has the objects of a new database');

done_testing();
