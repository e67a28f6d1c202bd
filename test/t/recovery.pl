#!/usr/bin/perl
# Committed keys survive a crash under load and reach a standby, where probes and scans work.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use IPC::Run;
use PostgreSQL::Test::Cluster;
use Test::More;

my $primary = new_node('primary', 'restart_after_crash = on');
sql($primary, q{SELECT bf_table_create('t', 100); CREATE TABLE added (k int8)});

$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->start;

my $script = <<'SQL';
\set k random(1, 1000000000)
INSERT INTO added SELECT k FROM (SELECT :k::int8 AS k) s WHERE bf_table_add('t', k) IS NOT NULL;
SQL
my $missing = q{SELECT count(*) FROM added WHERE NOT bf_table_contains('t', k)};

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
		kill 'KILL', sql($primary,
			q{SELECT pid FROM pg_stat_activity WHERE query LIKE 'INSERT%' LIMIT 1});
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
like(($standby->psql('postgres', q{SELECT bf_table_add('t', 1)}))[2],
	qr/read-only transaction/, 'but takes no add');

like(($standby->psql('postgres', q{SELECT bf_table_contains('unlogged', 1)}))[2],
	qr/It is unlogged/, 'and refuses an unlogged table');

my $scan = 'SELECT count(*) FROM added WHERE (SELECT f FROM even) @> k';
like(sql($standby, "EXPLAIN $scan"), qr/BloomScan/, 'the standby batches a scan');
is(sql($standby, $scan), sql($primary, 'SELECT count(*) FROM added WHERE k % 2 = 0'),
	'with the right result');

done_testing();
