#!/usr/bin/perl
# With postgres_fdw, filters travel to remote servers, and shards build their own.
use strict;
use warnings;

use Bloom qw(new_node sql);
use Test::More;

my $local = new_node('local');
sql($local, q{
	CREATE EXTENSION postgres_fdw;
	CREATE TABLE dim AS SELECT i * 100 AS k, 'user' || i * 100 AS name FROM generate_series(1, 200) i;
	CREATE TABLE fact (shard int, k int, name text) PARTITION BY LIST (shard)});

for my $n (1, 2)
{
	my $shard = new_node("shard$n");
	my ($host, $port) = ($shard->host, $shard->port);

	sql($shard, qq{
		CREATE TABLE fact$n AS SELECT $n AS shard, k, 'user' || k AS name
		FROM generate_series($n * 10000 - 9999, $n * 10000) k;
		CREATE TABLE filters AS SELECT bf_agg(name) AS names, bf_agg(name::bytea) AS bytes FROM fact$n});
	sql($local, qq{
		CREATE SERVER s$n FOREIGN DATA WRAPPER postgres_fdw
		OPTIONS (host '$host', port '$port', dbname 'postgres', extensions 'bloomfilter');
		CREATE USER MAPPING FOR CURRENT_USER SERVER s$n;
		CREATE FOREIGN TABLE fact$n PARTITION OF fact FOR VALUES IN ($n) SERVER s$n;
		ANALYZE});
}

# Check a query's result, and whether the remote SQL has the given call.
sub check
{
	my ($name, $call, $is_shipped, $query, $expected) = @_;
	my $plan = sql($local, "EXPLAIN (ANALYZE, VERBOSE) $query");

	is($plan =~ /Remote SQL: .*\Q$call\E/ ? 1 : 0, $is_shipped, "$name: remote SQL") or diag $plan;
	is(sql($local, $query), $expected, "$name: result");
	return $plan;
}

my $plan = check('join', 'bf_contains($1', 1, q{
	SELECT count(*) FROM fact JOIN dim USING (k)
	WHERE bf_contains((SELECT bf_agg(k, NULL, 1e-9) FROM dim), fact.k)}, 200);
is(scalar(() = $plan =~ /Foreign Scan on public.fact.*rows=100 loops=1/g),
	2, 'only survivors come back from each shard');

check('operator and text key', 'bf_contains($1', 1, q{
	SELECT count(*) FROM fact WHERE (SELECT bf_agg(name, NULL, 1e-9) FROM dim) @> name}, 200);

my $is_whole = '= (SELECT bf_agg(k, 20000) FROM generate_series(1, 20000) k)';
check('a filter for each shard', 'bf_agg(', 1, qq{
	SELECT bf_union_agg(f) $is_whole
	FROM (SELECT bf_agg(k, 20000) FROM fact1 UNION ALL SELECT bf_agg(k, 20000) FROM fact2) s (f)},
	't');

# The limits that docs/joins.md lists, each followed by its way round.
check('partial aggregate', 'bf_agg(', 0, qq{
	SELECT bf_agg(k, 20000) $is_whole FROM fact}, 't');

check('ROW()', 'bf_contains(', 0, q{
	SELECT count(*) FROM fact WHERE (SELECT bf_agg(ROW(k, name), NULL, 1e-9) FROM dim) @> ROW(k, name)},
	200);
check('a filter for each column', 'bf_contains($2', 1, q{
	SELECT count(*) FROM fact
	WHERE (SELECT bf_agg(k, NULL, 1e-9) FROM dim) @> k AND (SELECT bf_agg(name) FROM dim) @> name},
	200);

my $with = 'WITH c AS MATERIALIZED (SELECT bf_agg(k, NULL, 1e-9) AS f FROM dim)';
check('joined CTE', 'bf_contains(', 0, "$with SELECT count(*) FROM fact, c WHERE f @> k", 200);
check('CTE in a subquery', 'bf_contains(', 1,
	"$with SELECT count(*) FROM fact WHERE (SELECT f FROM c) @> k", 200);

sql($local, 'IMPORT FOREIGN SCHEMA public LIMIT TO (filters) FROM SERVER s1 INTO public');
check('local text', 'bf_contains(', 0,
	q{SELECT count(*) FROM filters WHERE names @> 'user7'}, 1);
check('local text as bytea', 'bf_contains(', 1,
	q{SELECT count(*) FROM filters WHERE bytes @> 'user7'::bytea}, 1);

done_testing();
