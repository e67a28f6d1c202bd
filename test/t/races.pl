#!/usr/bin/perl
# Four connections add overlapping keys to a filter table while it grows.
# Then they add, remove, renew, expire and clear in the kinds that forget.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('races', 'deadlock_timeout = 50ms');

sub race
{
	my ($name, $level, $setup, @command) = @_;

	sql($node, qq{
		ALTER DATABASE postgres SET default_transaction_isolation = '$level';
		DROP TABLE IF EXISTS t, told, held, added;
		$setup});

	# pgbench counts serialization failures and deadlocks, and fails on any other error.
	return command_checks_all(
		pgbench_command($node, @command, '--failures-detailed'),
		0,
		[ $level eq 'read committed' ? qr/failed transactions: 0 / : qr/deadlock failures: 0 / ],
		[],
		"$name, $level: no deadlock");
}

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
	race('plain', $level, q{SELECT bf_table_create('t', 100); CREATE TABLE told (k int, new bool)},
		$script, '--transactions=400');
	is(sql($node, q{SELECT count(*) FROM told WHERE NOT bf_table_contains('t', k)}),
		0, "$level: no key is lost");
	is(sql($node, 'SELECT k FROM told WHERE new GROUP BY k HAVING count(*) > 1'),
		'', "$level: no key is new twice");
	cmp_ok(sql($node, q{SELECT layers FROM bf_table_info('t')}), '>', 2, "$level: it grew");
}

# A key is removed only with its row of "held", and the table is now and then rebuilt from those.
# Most keys share their fingerprint with another.
my $counting = <<'SQL';
\set k random(1, 1000)
\set action random(1, 100)
\if :action <= 30
INSERT INTO held SELECT k FROM (SELECT :k::int AS k) s WHERE bf_table_add('t', k) IS NOT NULL;
\elif :action <= 50
INSERT INTO held SELECT u.k
FROM (SELECT array_agg((:k + i * i) % 1000) AS keys FROM generate_series(-5, 5) i) s,
     unnest(keys, bf_table_add_all('t', keys)) u (k, new);
\elif :action < 100
WITH gone AS (DELETE FROM held WHERE ctid = ANY (ARRAY(
    SELECT ctid FROM held WHERE k % 100 = :k::int % 100 LIMIT 4 FOR UPDATE SKIP LOCKED)) RETURNING k)
INSERT INTO told SELECT u.* FROM (SELECT array_agg(k) AS keys FROM gone) s,
                                 unnest(keys, bf_table_remove_all('t', keys)) u;
\else
BEGIN ISOLATION LEVEL READ COMMITTED;
SELECT bf_table_clear('t');
SELECT bf_table_add_all('t', ARRAY(SELECT k FROM held));
COMMIT;
\endif
SQL

# Keys expire all the while.  Each add notes the times between which it was made.
my $expiring = <<'SQL';
\set k random(1, 3000)
\if :k <= 100
SELECT bf_table_expire('t');
\else
INSERT INTO added SELECT k, statement_timestamp(), new, clock_timestamp()
FROM (SELECT array_agg((:k + i * 797) % 3000) AS keys FROM generate_series(1, 3) i) s,
     unnest(keys, bf_table_add_all('t', keys)) u (k, new);
\endif
SQL

for my $level ('read committed', 'repeatable read', 'serializable')
{
	race('counting', $level, q{
		SELECT bf_table_set_secret(bf_table_create_counting('t', 600, 0.5), NULL);
		CREATE TABLE held (k int);
		CREATE TABLE told (k int, removed bool)},
		$counting, '--transactions=250');
	is(sql($node, 'SELECT bool_and(removed) FROM told'), 't', "$level: every removal finds its key");
	is(sql($node, q{SELECT bf_table_snapshot('t') = bf_agg(k, 600, 0.5, 'counting') FROM held}),
		't', "$level: the table holds exactly the keys that remain");

	race('expiring', $level, q{
		SELECT bf_table_create_expiring('t', 1000, '1 s', 1e-9);
		CREATE TABLE added (k int, earliest timestamptz, new bool, latest timestamptz)},
		$expiring, '--transactions=400', '--rate=1000');
	is( sql($node, q{
		SELECT count(*) FROM added a JOIN added b USING (k)
		WHERE a.ctid <> b.ctid AND b.new AND (a.new OR a.latest < b.earliest)
		  AND greatest(a.latest, b.latest) - least(a.earliest, b.earliest) < '1 s'}),
		0, "$level: no key is new within a lifetime of an add");
}

# A reader's snapshot has the key 1 only as it expired long ago, so each look-up has to find its
# renewal in the row's latest version, which is replaced all the while.  The bytes are those of
# test/specs/table_expiry.spec.  The two connections signal by a sequence, which ignores snapshots.
sql($node, q{
	ALTER DATABASE postgres RESET default_transaction_isolation;
	TRUNCATE t;
	INSERT INTO t VALUES
		(0, '\x424c4d540202020000000000000000000a000000000000008dedb5a0f7c6b03e0000000001000000'
		    '000000000000000001000000000000000060d71d140000005812ca08128023c5'),
		(281474976710656, '\x8ad25801f394e9d9ffe901b8f1a31c');
	CREATE SEQUENCE phase MINVALUE 0;
	CREATE FUNCTION look(OUT missed int, OUT some_found bool) LANGUAGE plpgsql AS $$
	BEGIN
		missed := 0;
		PERFORM setval('phase', 1);
		WHILE (SELECT last_value FROM phase) < 3 OR some_found IS NULL LOOP
			CONTINUE WHEN (SELECT last_value FROM phase) < 2;
			SELECT missed + count(*) FILTER (WHERE NOT f), bool_or(f) OR some_found INTO missed, some_found
			FROM generate_series(1, 100) i, bf_table_contains('t', i / i) f;
		END LOOP;
	END $$});

my $reader = IPC::Run::start(
	[ 'psql', '-XqAt', '-c', 'BEGIN ISOLATION LEVEL REPEATABLE READ', '-c', 'SELECT * FROM look()',
	  $node->connstr('postgres') ],
	'>', \my $seen);
$node->poll_query_until('postgres', 'SELECT last_value = 1 FROM phase') or BAIL_OUT('no reader');
sql($node, q{
	SELECT bf_table_add('t', 1);
	SELECT setval('phase', 2);
	DO $$ BEGIN FOR n IN 2..2000 LOOP PERFORM bf_table_add('t', n); COMMIT; END LOOP; END $$;
	SELECT setval('phase', 3)});
$reader->finish;
is($seen, "0|t\n", 'a renewed key is always found while its row is rewritten');

done_testing();
