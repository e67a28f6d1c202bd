#!/usr/bin/perl
# Committed keys survive a crash under load and reach a standby, where probes and scans work.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use IPC::Run;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_node('primary', 'restart_after_crash = on');
sql($primary, q{
	SELECT bf_table_create('t', 100), bf_table_create_counting('counting', 5000),
	       bf_table_create_expiring('expiring', 5000, '1 day');
	CREATE TABLE added (k int8);
	CREATE TABLE held (k int8)});

$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

my $script = <<'SQL';
\set k random(1, 1000000000)
INSERT INTO added SELECT k FROM (SELECT :k::int8 AS k) s WHERE bf_table_add('t', k) IS NOT NULL;
INSERT INTO held SELECT k FROM (SELECT :k::int8 AS k) s
WHERE bf_table_add('counting', k) IS NOT NULL AND bf_table_add('expiring', k) IS NOT NULL;
\if :k % 3 = 0
WITH gone AS (DELETE FROM held WHERE ctid = (SELECT ctid FROM held LIMIT 1 FOR UPDATE SKIP LOCKED) RETURNING k)
SELECT bf_table_remove('counting', k) FROM gone;
\endif
SQL

# The keys that are missing, and 1 more unless the counting table has just the keys that remain.
my $missing = <<'SQL';
SELECT (SELECT count(*) FROM added WHERE NOT bf_table_contains('t', k)) +
       count(*) FILTER (WHERE NOT bf_table_contains('expiring', k)) +
       (bf_table_snapshot('counting') <> bf_add_all(bf_clear(bf_table_snapshot('counting')), array_agg(k)))::int
FROM held
SQL

for my $keys (2000, 5000)
{
	my $output = '';
	my $load = IPC::Run::start(pgbench_command($primary, $script, '--time=180'), '>&', \$output);

	$primary->poll_query_until('postgres', "SELECT count(*) >= $keys FROM added")
	  or die "no load: $output\n";
	if ($keys == 2000)
	{
		$primary->stop('immediate');
		$load->finish;
		$primary->start;
	}
	else
	{
		# The oldest client is one of pgbench's, whatever it is running at this moment.
		kill 'KILL', sql($primary, q{
			SELECT pid FROM pg_stat_activity WHERE backend_type = 'client backend'
			ORDER BY backend_start LIMIT 1});
		$load->finish;
	}
	ok($primary->poll_query_until('postgres', "SELECT count(*) >= $keys FROM added"), 'recovered');
	is(sql($primary, $missing), 0, 'every committed key is there after the crash');
}

sql($primary, q{
	CREATE TABLE even AS SELECT bf_agg(k, 1e5, 1e-9) AS f FROM added WHERE k % 2 = 0;
	SELECT bf_table_create('unlogged', 10);
	ALTER TABLE unlogged SET UNLOGGED;
	ANALYZE});
$primary->wait_for_catchup($standby);

is(sql($standby, $missing), 0, 'the standby has every key');
my $snapshot = q{SELECT md5(bf_table_snapshot('t')::text), (bf_table_info('t')).layers};
is(sql($standby, $snapshot), sql($primary, $snapshot), 'and the same filter');
for my $write ("add('t', 1)", "remove('counting', 1)", "expire('expiring')", "set_key_type('t', 'int')")
{
	like(($standby->psql('postgres', "SELECT bf_table_$write"))[2],
		qr/read-only transaction/, "but refuses bf_table_$write");
}

# Keys expire on a standby with no write to tell it so.
sql($primary, q{SELECT bf_table_add(bf_table_create_expiring('brief', 10, '1 s'), 1)});
$primary->wait_for_catchup($standby);
ok($standby->poll_query_until('postgres', q{SELECT count(*) = 2 AND NOT bf_table_contains('brief', 1) FROM brief}),
	'the standby forgets by its own clock');

like(($standby->psql('postgres', q{SELECT bf_table_contains('unlogged', 1)}))[2],
	qr/It is unlogged/, 'and refuses an unlogged table');

my $scan = 'SELECT count(*) FROM added WHERE (SELECT f FROM even) @> k';
like(sql($standby, "EXPLAIN $scan"), qr/BloomScan/, 'the standby batches a scan');
is(sql($standby, $scan), sql($primary, 'SELECT count(*) FROM added WHERE k % 2 = 0'),
	'with the right result');

done_testing();
