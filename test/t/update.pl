#!/usr/bin/perl
# This library serves a database at each release, before and after ALTER EXTENSION ... UPDATE.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('update');

# For each release, the scripts in test/compat that check what it stored, and what they print.
my %releases = (
	'1.0' => { checks => ['check.sql'], fixtures => [qw(values tables)] },
	'1.1' => {
		checks => [qw(check.sql check_counts.sql)],
		fixtures => [qw(values tables sketches forgetting)]
	},
	'1.2' => {
		checks => [qw(check.sql check_counts.sql check_follow.sql)],
		fixtures => [qw(values tables sketches forgetting following)]
	},
	'1.3' => {
		checks => [qw(check.sql check_counts.sql check_follow.sql check_secrets.sql)],
		fixtures => [ qw(values tables sketches forgetting following secrets), 'catching up' ]
	});

# What a user may have built on the extension.
my $application = <<'SQL';
CREATE TABLE facts AS SELECT i AS k FROM generate_series(1, 100000) i;
CREATE TABLE few AS SELECT i * 100 AS k FROM generate_series(1, 100) i;
ANALYZE facts, few;
CREATE VIEW matches AS
SELECT k FROM facts WHERE (SELECT bf_agg(i, 1000, 1e-9) FROM generate_series(1, 100) i) @> k;
CREATE VIEW merged AS
SELECT bf_contains_each(bf_union_agg(f), ARRAY[1, 3, 4]), bf_intersect_agg(f) @> 2 AS common
FROM (SELECT bf_agg(k, 10, 1e-9) AS f FROM facts WHERE k <= 3 GROUP BY k) parts;
REVOKE EXECUTE ON FUNCTION bf_table_info FROM PUBLIC;
GRANT EXECUTE ON FUNCTION bf_table_info TO reader;
GRANT SELECT ON fixture_table TO reader;
SQL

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

# Each database is named for the release that it started at.
sub check_database
{
	my ($release, $when) = @_;
	my $checks = join '', map { slurp_file("test/compat/$_") } @{ $releases{$release}{checks} };
	my $prefilter = q{LOAD 'bloomfilter'; SET bloomfilter.prefilter_joins = on;};
	my $join = 'SELECT count(*) FROM facts JOIN few USING (k)';

	is( sql($node, "BEGIN; $checks ROLLBACK", $release),
		join("\n", map { "$_|t" } @{ $releases{$release}{fixtures} }),
		"$when: what was stored has its keys");
	is(sql($node, 'SELECT count(*) FROM matches JOIN facts USING (k); TABLE merged', $release),
		"100\n{t,t,f}|f", "$when: views work");
	like(sql($node, 'EXPLAIN TABLE matches', $release), qr/BloomScan/, "$when: scans are batched");
	like(sql($node, "$prefilter EXPLAIN ANALYZE $join", $release),
		qr/Rows Removed by Prefilter: [1-9]/, "$when: joins are prefiltered");
	is(sql($node, "$prefilter $join", $release), 100, "$when: and keep their rows");
	is( sql($node, q{
		SET parallel_setup_cost = 0; SET parallel_tuple_cost = 0; SET min_parallel_table_scan_size = 0;
		SELECT bf_contains_all(bf_agg(k), '{1, 100000}'::int[]), bf_agg(k, 1e5) @> 7 FROM facts}, $release),
		't|t', "$when: aggregates run in parallel");
	is( sql($node, q{
		SET ROLE reader;
		SELECT capacity, has_function_privilege('public', 'bf_table_info(regclass)', 'EXECUTE')
		FROM bf_table_info('fixture_table')}, $release),
		'100|f', "$when: grants hold");
	return;
}

sql($node, 'CREATE ROLE reader');
for my $release (sort keys %releases)
{
	sql($node, qq{CREATE DATABASE "$release"});
	sql($node, "CREATE EXTENSION bloomfilter VERSION '$release'", $release);
	sql($node, slurp_file("test/compat/$release-dump.sql") . $application, $release);
	is(sql($node, $version, $release), $release, "a database starts at $release");
	check_database($release, "at $release");

	sql($node, 'ALTER EXTENSION bloomfilter UPDATE', $release);
	check_database($release, "updated from $release");
	is( sql($node, "$version; $members", $release),
		sql($node, "$version; $members"),
		"updated from $release: it has the version and the objects of a new database");
}

done_testing();
