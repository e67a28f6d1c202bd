#!/usr/bin/perl
# After a command that changes a followed column without its triggers, a standby and a restored
# dump either have the keys or raise an error.  A subscription neither stalls nor skips rows.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('follow_ddl', 'wal_level = logical', 'max_prepared_transactions = 5',
	'wal_retrieve_retry_interval = 100ms', 'logical_decoding_work_mem = 64kB');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

my $single = 'CREATE TABLE t (i int, k int)';
my $split = "$single PARTITION BY LIST (i); CREATE TABLE t1 PARTITION OF t FOR VALUES IN (1)";
my $other = 'CREATE TABLE other AS SELECT 2 AS i, 50 AS k';

# Each case has a schema of its name, a followed table t, a change, and the state that must result.
my %cases = (
	attached => [ $split, "$other; ALTER TABLE t ATTACH PARTITION other DEFAULT", 'found' ],
	created => [ $split, 'CREATE TABLE t2 PARTITION OF t DEFAULT; INSERT INTO t VALUES (2, 50)', 'found' ],
	inherited => [ $single, "$other; ALTER TABLE other INHERIT t", 'found' ],
	disabled => [ $single, 'ALTER TABLE t DISABLE TRIGGER ALL; INSERT INTO t VALUES (1, 50)', '55000' ],
	one_disabled => [ $split, 'ALTER TABLE t1 DISABLE TRIGGER ALL; INSERT INTO t VALUES (1, 50)', '55000' ],
	enabled => [
		$split, 'ALTER TABLE t DISABLE TRIGGER ALL; INSERT INTO t VALUES (1, 50); ALTER TABLE t ENABLE TRIGGER ALL',
		'found'
	],
	unnoticed => [ $single, "$other; CREATE SCHEMA nested CREATE TABLE c () INHERITS (unnoticed.t)", '55000' ],
	recomputed => [
		'CREATE TABLE t (i int, k int GENERATED ALWAYS AS (i * 2) STORED)',
		$node->pg_version >= 17 ? 'ALTER TABLE t ALTER k SET EXPRESSION AS (i + 49)' : '', 'found'
	]);
my @names = sort keys %cases;
my $expected = join ' ', map { "$_=$cases{$_}[2]" } @names;
my $all_found = join ' ', map { "$_=found" } @names;

sql($node, <<'SQL');
CREATE FUNCTION state(name text) RETURNS text LANGUAGE plpgsql AS $$
DECLARE
    found bool;
BEGIN
    EXECUTE format('SELECT bool_and(bf_table_contains(%L, k)) FROM %I.t', name || '.f', name) INTO found;
    RETURN CASE WHEN found THEN 'found' ELSE 'lost' END;
EXCEPTION WHEN object_not_in_prerequisite_state THEN
    RETURN SQLSTATE;
END $$;
SQL
my $states = "SELECT string_agg(name || '=' || state(name), ' ') FROM unnest('{@{[ join ',', @names ]}}'::text[]) name";

sql($node, join '', map { qq{
	CREATE SCHEMA $_; SET search_path = $_, public; $cases{$_}[0]; INSERT INTO t VALUES (1);
	SELECT bf_table_follow(bf_table_create_counting('f', 100, 1e-9), 't', 'k');
	INSERT INTO t (i) SELECT 1 WHERE '$_' = 'recomputed';} . ($_ eq 'recomputed' ? '' : 'UPDATE t SET k = 1;') } @names);

$node->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($node, 'backup', has_streaming => 1);
$standby->start;

# These connections look keys up both before and after the changes.
my @sessions = map { $_->background_psql('postgres') } $node, $standby;
is($_->query_safe($states), $all_found, 'before the changes') for @sessions;
sql($node, "SET search_path = $_, public; $cases{$_}[1]") for @names;
$node->wait_for_catchup($standby);
is($sessions[0]->query_safe($states), $expected, 'in a connection that had used the tables');
is($sessions[1]->query_safe($states), $expected, 'in such a connection to a standby');
$_->quit for @sessions;
$standby->stop;

$node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", 'postgres' ], 'pg_dump');

sub restore
{
	my ($database, @options) = @_;

	return $node->command_ok([ 'pg_restore', '--exit-on-error', "--dbname=$database", @options, $dump ],
		"$database: pg_restore @options");
}

sql($node, "CREATE DATABASE $_") for qw(whole two_steps);
restore('whole');
is(sql($node, $states, 'whole'), $expected, 'after a restore');
sql($node, 'ALTER TABLE disabled.t ENABLE TRIGGER ALL; ALTER TABLE one_disabled.t1 ENABLE TRIGGER ALL', 'whole');
sql($node, q{SELECT bf_table_rebuild('unnoticed.f'); INSERT INTO inherited.other VALUES (2, 51)}, 'whole');
is(sql($node, $states, 'whole'), $all_found, 'where the remedies work');

# Here the filter tables are loaded first.  Enabling the triggers afterwards reads the rows.
restore('two_steps', '--schema-only');
restore('two_steps', '--data-only', '--disable-triggers');
is(sql($node, $states, 'two_steps'), $all_found =~ s/unnoticed=found/unnoticed=55000/r, 'after one without triggers');

# A subscription with two_phase could wait for ever for its own prepared transaction.
my $follow = q{SELECT bf_table_follow(bf_table_create(:'name', 100), 't', 'k')};
my $connection = $node->connstr('postgres');

sql($node, q{CREATE TABLE t (k int); CREATE PUBLICATION p FOR TABLE t; CREATE DATABASE subscriber;
             SELECT pg_create_logical_replication_slot('s', 'pgoutput', false, true)});
sql($node, qq{
	CREATE EXTENSION bloomfilter; CREATE TABLE t (k int);
	\\set name earlier
	$follow;
	CREATE SUBSCRIPTION s CONNECTION \$\$$connection\$\$ PUBLICATION p
	WITH (create_slot = false, copy_data = false, two_phase = true, disable_on_error = true)}, 'subscriber');
like(($node->psql('subscriber', "\\set name later\n$follow"))[2], qr/subscription "s" writes/, 'following is refused');

sql($node, q{BEGIN; INSERT INTO t VALUES (1); PREPARE TRANSACTION 'first'; INSERT INTO t VALUES (2); COMMIT PREPARED 'first'});
ok($node->poll_query_until('subscriber', 'SELECT NOT subenabled FROM pg_subscription'), 'or the subscription stops');
like(slurp_file($node->logfile), qr/"earlier" cannot follow a column that subscription "s" writes/, 'and says why');
sql($node, q{SELECT bf_table_unfollow('earlier'); ALTER SUBSCRIPTION s ENABLE}, 'subscriber');
ok($node->poll_query_until('subscriber', 'SELECT count(*) = 2 FROM t'), 'it goes on after unfollowing');

# Nor does an error in writing a filter table at commit make a subscription skip the transaction.
sql($node, q{
	CREATE TABLE u (k int); CREATE PUBLICATION q FOR TABLE u;
	SELECT pg_create_logical_replication_slot('r', 'pgoutput')});
sql($node, qq{
	CREATE TABLE u (k int); SELECT bf_table_follow(bf_table_create('f', 100), 'u', 'k');
	ALTER TABLE f ADD CONSTRAINT refuses CHECK (id = 0);
	CREATE SUBSCRIPTION r CONNECTION \$\$$connection\$\$ PUBLICATION q
	WITH (create_slot = false, copy_data = false, disable_on_error = true)}, 'subscriber');
sql($node, 'INSERT INTO u VALUES (1)');
ok($node->poll_query_until('subscriber', q{SELECT NOT subenabled FROM pg_subscription WHERE subname = 'r'}),
	'an error at commit stops a subscription');
sql($node, 'ALTER TABLE f DROP CONSTRAINT refuses; ALTER SUBSCRIPTION r ENABLE', 'subscriber');
sql($node, 'INSERT INTO u VALUES (2)');
$node->poll_query_until('subscriber', 'SELECT max(k) = 2 FROM u');
is(sql($node, q{SELECT count(*), bool_and(bf_table_contains('f', k)) FROM u}, 'subscriber'), '2|t', 'which loses no row');

# A large transaction on a partitioned table is applied, by a parallel worker where there are such.
my $streaming = $node->pg_version >= 16 ? 'parallel' : 'on';
my $hashed = 'CREATE TABLE v (k int) PARTITION BY HASH (k); CREATE TABLE v0 PARTITION OF v FOR VALUES WITH (MODULUS 1, REMAINDER 0)';

sql($node, qq{
	$hashed; CREATE PUBLICATION large FOR TABLE v WITH (publish_via_partition_root);
	SELECT pg_create_logical_replication_slot('large', 'pgoutput')});
sql($node, qq{
	DROP SUBSCRIPTION s; DROP SUBSCRIPTION r;
	$hashed; SELECT bf_table_follow(bf_table_create('g', 1e4), 'v', 'k');
	CREATE SUBSCRIPTION large CONNECTION \$\$$connection\$\$ PUBLICATION large
	WITH (create_slot = false, copy_data = false, streaming = $streaming)}, 'subscriber');
sql($node, 'INSERT INTO v SELECT generate_series(1, 2000)');
sql($node, 'INSERT INTO v VALUES (0)');
ok($node->poll_query_until('subscriber', q{SELECT count(*) = 2001 AND bool_and(bf_table_contains('g', k)) FROM v}),
	"with streaming = $streaming, a subscription goes on");

done_testing();
