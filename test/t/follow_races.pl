#!/usr/bin/perl
# Sixteen connections write to a followed column, through rebuilds and a crash.  The filter
# tables are then checked against the column.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('follow_races', 'max_connections = 30', 'max_prepared_transactions = 2',
	'restart_after_crash = on', 'deadlock_timeout = 50ms');

sql($node, <<'SQL');
CREATE TABLE a (client int, k int);
CREATE TABLE b (client int, k int);
CREATE INDEX ON a (client);
SELECT bf_table_follow(bf_table_create_counting('a_counted', 2000), 'a', 'k'),
       bf_table_follow(bf_table_create('a_plain', 100), 'a', 'k'),
       bf_table_follow(bf_table_create_counting('b_counted', 2000), 'b', 'k'),
       bf_table_create_counting('late', 2000);
SQL

sub check
{
	my ($name) = @_;

	return is(sql($node, <<'SQL'), 't|t|t', $name);
SELECT bf_table_snapshot('a_counted') = bf_add_all(bf_clear(bf_table_snapshot('a_counted')), array_agg(k)),
       bool_and(bf_table_contains('a_plain', k)),
       (SELECT bf_table_snapshot('b_counted') = bf_add_all(bf_clear(bf_table_snapshot('b_counted')), array_agg(k)) FROM b)
FROM a
SQL
}

# Each client has its own rows, so any conflict would be the filter's.  The two tables are
# written in either order.
my $writes = <<'SQL';
\set k random(1, 5000)
\set n random(1, 12)
BEGIN;
\if :k % 2 = 0
INSERT INTO b VALUES (:client_id, :k);
\endif
INSERT INTO a SELECT :client_id, (:k + i * 7919) % 5000 FROM generate_series(1, :n) i;
SAVEPOINT s;
UPDATE a SET k = (k + :k) % 5000 WHERE client = :client_id AND k % 16 = :n;
DELETE FROM a WHERE client = :client_id AND k % 13 = :n;
\if :k % 3 = 0
ROLLBACK TO s;
\endif
INSERT INTO b VALUES (:client_id, :k + 1);
\if :k % 10 = 0
ROLLBACK;
\else
COMMIT;
\endif
SQL

# pgbench stops all its clients while one prepares a statement.  If that one waited for a rebuild,
# which waited for another client, nothing would move.
my @clients = ('--client=16', '--protocol=simple');

sub race
{
	my ($name, $script) = @_;

	command_checks_all(pgbench_command($node, $script, @clients, '--transactions=40'),
		0, [qr/failed transactions: 0 /], [], "$name: no deadlock or serialization failure");
	return check("$name: the filters match the columns");
}

race('read committed', $writes);
race('repeatable read', $writes =~ s/BEGIN/BEGIN ISOLATION LEVEL REPEATABLE READ/r);
race('with rebuilds', <<"SQL");
\\if :client_id = 0
SELECT bf_table_rebuild('a_counted');
\\elif :client_id = 1
\\set capacity random(100, 3000)
SELECT bf_table_rebuild('a_plain', :capacity);
\\else
$writes
\\endif
SQL

# Start following in the middle of the writes, and then kill one of the writers.
my $rows = sql($node, 'SELECT count(*) FROM b');
my $output = '';
my $load = IPC::Run::start(pgbench_command($node, $writes, @clients, '--time=600'),
	'>', \$output, '2>&1');

$node->poll_query_until('postgres', "SELECT count(*) > $rows + 100 FROM b") or BAIL_OUT('no writes');
sql($node, q{SELECT bf_table_follow('late', 'a', 'k')});
$rows = sql($node, 'SELECT count(*) FROM b');
$node->poll_query_until('postgres', "SELECT count(*) > $rows + 100 FROM b") or BAIL_OUT('no writes');
my $offset = -s $node->logfile;
kill 'KILL', sql($node, q{SELECT min(pid) FROM pg_stat_activity WHERE backend_type = 'client backend'});
$load->finish;
$node->wait_for_log(qr/ready to accept connections/, $offset);
check('after a crash, the filters match the columns');
is(sql($node, q{SELECT bf_table_snapshot('late') = bf_add_all(bf_clear(bf_table_snapshot('late')), array_agg(k)) FROM a}),
	't', 'and so does one that began to follow during the writes');

# A prepared transaction has written its changes, so any session can finish it.
for my $end (qw(COMMIT ROLLBACK))
{
	sql($node, qq{
		BEGIN;
		INSERT INTO a SELECT 99, -i FROM generate_series(1, 50) i;
		DELETE FROM a WHERE k % 5 = 0;
		PREPARE TRANSACTION 'p'});
	$node->stop('immediate');
	$node->start;
	check("before $end PREPARED");
	sql($node, "$end PREPARED 'p'");
	check("after $end PREPARED");
}

done_testing();
