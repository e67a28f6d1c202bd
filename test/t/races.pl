#!/usr/bin/perl
# Four connections add overlapping keys to a filter table while it grows.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('races', 'deadlock_timeout = 50ms');

my $script = <<'SQL';
\set k random(1, 20000)
\set kind random(1, 3)
\if :kind = 1
INSERT INTO told SELECT k, bf_table_add('t', k) FROM (SELECT :k::int AS k) s;
\else
INSERT INTO told SELECT u.*
FROM (SELECT array_agg((:k + i * 7919) % 20000) AS keys FROM generate_series(1, 25) i) s,
     unnest(keys, bf_table_add_all('t', keys)) u;
\endif
SQL

for my $level ('read committed', 'repeatable read', 'serializable')
{
	sql($node, qq{
		ALTER DATABASE postgres SET default_transaction_isolation = '$level';
		DROP TABLE IF EXISTS t, told;
		SELECT bf_table_create('t', 100);
		CREATE TABLE told (k int, new bool)});

	# pgbench counts serialization failures and deadlocks, and fails on any other error.
	command_checks_all(
		pgbench_command($node, $script, '--transactions=400', '--failures-detailed'),
		0,
		[ $level eq 'read committed' ? qr/failed transactions: 0 / : qr/deadlock failures: 0 / ],
		[],
		"$level: no deadlock");
	is(sql($node, q{SELECT count(*) FROM told WHERE NOT bf_table_contains('t', k)}),
		0, "$level: no key is lost");
	is(sql($node, 'SELECT k FROM told WHERE new GROUP BY k HAVING count(*) > 1'),
		'', "$level: no key is new twice");
	cmp_ok(sql($node, q{SELECT layers FROM bf_table_info('t')}), '>', 2, "$level: it grew");
}

done_testing();
