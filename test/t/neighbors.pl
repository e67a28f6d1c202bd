#!/usr/bin/perl
# What other extensions and other connections do is respected.
use strict;
use warnings;

use Bloom qw(new_node sql);
use Test::More;

my $node = new_node('neighbors', 'autovacuum = off');

sql($node, q{
	CREATE TABLE claimed AS SELECT i AS id, i % 100 AS k FROM generate_series(1, 20000) i;
	CREATE INDEX ON claimed (id);
	CREATE TABLE few AS SELECT 42 AS k;
	ANALYZE claimed, few});

my $join = 'SELECT count(*) FROM claimed JOIN (SELECT k FROM few OFFSET 0) f USING (k)';
my $probe = 'SELECT count(*) FROM claimed WHERE (SELECT bf_agg(42)) @> k';

for my $order ([qw(bloomfilter bf_neighbor)], [qw(bf_neighbor bloomfilter)])
{
	my $load = join '', map { "LOAD '$_';" } @$order;
	my $claim = "$load SET bf_neighbor.claim = claimed;";

	like(sql($node, "$load EXPLAIN $probe"), qr/BloomScan/, "@$order: a free table is batched");
	like(sql($node, "$claim EXPLAIN $probe"),
		qr/Index Scan/, "@$order: a claimed table keeps its owner's scan");
	is(sql($node, "$claim $probe"), 200, "@$order: and gives its rows");

	unlike(sql($node, "$claim EXPLAIN SELECT bf_agg(k) FROM claimed"),
		qr/Bloom/, "@$order: nor is a filter built from its pages");

	my $on = 'SET bloomfilter.prefilter_joins = on; SET enable_nestloop = off;';
	my (undef, $plan, $notice) = $node->psql('postgres', "$load $on EXPLAIN ANALYZE $join /* report */;");

	like($plan, qr/Rows Removed by Prefilter: 19\d\d\d/, "@$order: a join is prefiltered");
	like($notice, qr/bf_neighbor planned this/, "@$order: the other planner hook runs");
	unlike(sql($node, "$claim $on EXPLAIN $join"), qr/Bloom/, "@$order: but not over a claimed table");
	unlike(sql($node, "$load $on EXPLAIN $join /* hint */;"), qr/Bloom/, "@$order: nor against a hint");
	is(sql($node, "$load $on $join /* scratch */;"), 200, "@$order: the planner's memory may be freed");
}

# Under a snapshot that is not MVCC, a page has no list of visible rows, and an index entry can lead to several.
sql($node, q{
	CREATE TABLE versions WITH (fillfactor = 30) AS SELECT i % 100 AS k, 0 AS version FROM generate_series(1, 2000) i;
	CREATE INDEX ON versions (k);
	ANALYZE versions});
for my $scan (qw(seqscan indexscan))
{
	my $query = 'SELECT count(version) FROM versions JOIN few USING (k) WHERE versions.k >= 0 /* all versions */;';
	my $settings = join '', map { sprintf 'SET enable_%s = %s;', $_, $_ eq $scan ? 'on' : 'off' } qw(seqscan indexscan bitmapscan nestloop mergejoin);
	my ($plain, $filtered, $plan) = split /\n/, sql($node, qq{
		LOAD 'bloomfilter'; LOAD 'bf_neighbor'; BEGIN; UPDATE versions SET version = 1; $settings $query
		SET bloomfilter.prefilter_joins = on; $query EXPLAIN $query ROLLBACK}), 3;

	ok($plain >= 40 && $filtered == $plain && $plan =~ /Prefilters/, "$scan: every version of a row is found");
}

# The lock table can take all the spare shared memory.  Joins then go uncounted, but they still run.
my $crowded = new_node('crowded');
sql($crowded, 'CREATE TABLE t AS SELECT generate_series(1, 9999) k; CREATE TABLE one AS SELECT 1 k; ANALYZE t, one');
sql($crowded, q{CREATE FUNCTION use_up_shared_memory() RETURNS void AS 'bf_neighbor' LANGUAGE C; SELECT use_up_shared_memory()});
my (undef, $count, $error) =
  $crowded->psql('postgres', 'SELECT FROM bf_prefilter_joins(); SELECT count(*) FROM t JOIN one USING (k); TABLE bf_stat_joins');
like("$count $error", qr/^\s*1 .*not enough shared memory/s, 'only the view fails');

# Preloaded for a role, in a database that never had the extension, and in parallel workers
sql($node, q{
	CREATE DATABASE bare;
	CREATE ROLE analyst LOGIN;
	ALTER ROLE analyst SET session_preload_libraries = bloomfilter;
	ALTER ROLE analyst SET bloomfilter.prefilter_joins = on});
like(
	$node->safe_psql('bare', q{
		SET parallel_setup_cost = 0; SET min_parallel_table_scan_size = 0; SET parallel_leader_participation = off;
		SET enable_nestloop = off;
		EXPLAIN ANALYZE SELECT count(*) FROM pg_attribute JOIN pg_type t ON t.oid = atttypid WHERE typlen = 2},
		extra_params => [ '--username=analyst' ]),
	qr/Gather.*Rows Removed by Prefilter: [1-9]/s, 'preloading is enough');

# Between two statements of a transaction, another value takes over a cached filter's TOAST id.
sql($node, q{
	CREATE TABLE stored AS SELECT bf_add(bf_create(5000), 1) AS f;
	CREATE FUNCTION set_next_oid(oid) RETURNS void AS 'bf_neighbor' LANGUAGE C});
my $toast = sql($node, q{SELECT reltoastrelid::regclass FROM pg_class WHERE relname = 'stored'});
my $id = sql($node, "SELECT DISTINCT chunk_id FROM $toast");
my $replace = join ' ', map { qq{-c "$_"} } 'DELETE FROM stored', 'VACUUM (TRUNCATE off) stored',
  "DO 'BEGIN PERFORM set_next_oid($id); END'", 'INSERT INTO stored VALUES (bf_add(bf_create(5000), 2))';
my $connection = $node->connstr('postgres');

is( sql($node, qq{
	BEGIN;
	SELECT f @> 1, f @> 2 FROM stored;
	\\! psql -Xq "$connection" $replace
	SELECT f @> 1, f @> 2 FROM stored;
	SELECT DISTINCT chunk_id FROM $toast}),
	"t|f\nf|t\n$id", 'a reused TOAST id does not give the old answers');

done_testing();
