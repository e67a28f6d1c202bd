#!/usr/bin/perl
# A filter table goes on following its column after each kind of restore, and on a subscriber.
use strict;
use warnings;

use Bloom qw(new_node sql peak_memory);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('follow_copies', 'wal_level = logical', 'wal_retrieve_retry_interval = 100ms');
my $dump = PostgreSQL::Test::Utils::tempdir() . '/dump';

# A data-only restore goes in order of name, so it loads one filter table before the followed table, and
# two after it.
my $schema = <<'SQL';
CREATE EXTENSION bloomfilter;
CREATE TABLE members (id int PRIMARY KEY, old_name text) PARTITION BY RANGE (id);
CREATE TABLE members_low PARTITION OF members FOR VALUES FROM (0) TO (200);
CREATE TABLE members_high PARTITION OF members DEFAULT;
SELECT bf_table_follow(bf_table_create_counting('early', 1000, 1e-6), 'members', 'old_name'),
       bf_table_follow(bf_table_create_counting('tallied', 1000, 1e-6), 'members', 'old_name'),
       bf_table_follow(bf_table_create('old_plain', 100), 'members', 'old_name');
ALTER TABLE members RENAME old_name TO name;
ALTER TABLE old_plain RENAME TO plain;
SQL
my $churn = <<'SQL';
INSERT INTO members SELECT i, 'name' || i % 250 FROM generate_series(1, 400) i ON CONFLICT DO NOTHING;
UPDATE members SET name = name || '!' WHERE id % 3 = 0;
DELETE FROM members WHERE id % 7 = 0;
SQL

# Whether each counting table has exactly the column's keys, and whether all three have at least those.
sub agreement
{
	my ($database) = @_;

	return sql($node, <<'SQL', $database);
SELECT bf_table_snapshot('early') = bf_add_all(bf_clear(bf_table_snapshot('early')), array_agg(name)),
       bf_table_snapshot('tallied') = bf_add_all(bf_clear(bf_table_snapshot('tallied')), array_agg(name)),
       bool_and(bf_table_contains('early', name) AND bf_table_contains('plain', name))
FROM members
SQL
}

sub new_database
{
	my ($name, $script) = @_;

	sql($node, "CREATE DATABASE $name");
	return sql($node, $script, $name);
}

sub make_dump
{
	my ($database) = @_;

	return $node->command_ok([ 'pg_dump', '--format=custom', "--file=$dump", $database ], "pg_dump of $database");
}

sub restore
{
	my ($database, @options) = @_;

	return $node->command_ok([ 'pg_restore', '--exit-on-error', "--dbname=$database", @options, $dump ],
		"$database: pg_restore @options");
}

new_database('unpartitioned', $schema =~ s/ PARTITION BY .*DEFAULT//sr . $churn);
make_dump('unpartitioned');
new_database('in_parallel', '');
restore('in_parallel', '--jobs=3');
is(agreement('in_parallel'), 't|t|t', 'without partitions, a parallel restore is exact');

new_database('source', $schema . $churn);
make_dump('source');
new_database('full_1', '');
restore('full_1');
is(agreement('full_1'), 't|t|t', 'no key is lost or counted twice');

# A parallel restore may create the triggers before it has loaded every partition.  This one is
# of a database that was itself restored, where only their names put the triggers in order.
make_dump('full_1');
like((run_command([ 'pg_restore', '--list', $dump ]))[0],
	qr/(bf_follow_\d+)_column .*\1_rows /s, 'the trigger that names the column comes first');
new_database('full_3', '');
restore('full_3', '--jobs=3');
like(agreement('full_3'), qr/t$/, 'no key is lost');
sql($node, q{SELECT bf_table_rebuild('early'), bf_table_rebuild('tallied')}, 'full_3');

for my $database (qw(full_1 full_3))
{
	sql($node, "SET session_replication_role = replica; $churn TRUNCATE members_low", $database);
	is(agreement($database), 't|t|t', "$database goes on following");
}
like(($node->psql('full_1', 'ALTER TABLE members ALTER name TYPE varchar(9)'))[2],
	qr/cannot alter type/, 'a change of type is still refused');
is( sql($node, <<'SQL', 'full_1'), '', 'dropping the filter tables still frees the followed table');
DROP TABLE early, tallied, plain;
ALTER TABLE members ALTER name TYPE varchar(20);
TRUNCATE members;
INSERT INTO members VALUES (1, 'free');
SQL
is( sql($node, q{SELECT count(bf_table_unfollow(tbl)) FROM unnest(ARRAY['early', 'tallied', 'plain']) tbl;
                 SELECT count(*) FROM pg_trigger}, 'full_3'), "3\n0", 'and unfollowing leaves no trigger');

new_database('in_two_steps', '');
restore('in_two_steps', '--schema-only');
restore('in_two_steps', '--data-only');
is(agreement('in_two_steps'), 'f|t|t', 'no key is lost, but a table that is loaded first has each twice');
sql($node, q{SELECT bf_table_rebuild('early')}, 'in_two_steps');
is(agreement('in_two_steps'), 't|t|t', 'until it is rebuilt');

new_database('source_only', $schema);
restore('source_only', '--data-only', '--table=members_low', '--table=members_high');
is(agreement('source_only'), 't|t|t', "the triggers fill the filter tables from the followed table's rows");

new_database('no_triggers', "$schema TRUNCATE early, tallied, plain");
restore('no_triggers', '--data-only', '--disable-triggers');
is(agreement('no_triggers'), 'f|t|t', 'the same without triggers');
sql($node, "SET session_replication_role = replica; $churn", 'no_triggers');
is(agreement('no_triggers'), 'f|t|t', 'which are enabled for replication again');

# One subscriber gets only the followed table, and the other gets the filter tables too.
sql($node, 'CREATE PUBLICATION just_rows FOR TABLE members; CREATE PUBLICATION everything FOR ALL TABLES', 'source');
new_database('just_rows', $schema);
new_database('everything', "$schema TRUNCATE early, tallied, plain");
for my $name (qw(just_rows everything))
{
	my $connection = $node->connstr('source');

	sql($node, "SELECT pg_create_logical_replication_slot('$name', 'pgoutput')", 'source');
	sql($node, "CREATE SUBSCRIPTION $name CONNECTION \$\$$connection\$\$ PUBLICATION $name WITH (create_slot = false)",
		$name);
	$node->wait_for_subscription_sync($node, $name, $name);
	is(agreement($name), 't|t|t', "$name: the first copy");
}
for my $changes ($churn, 'TRUNCATE members_high', "TRUNCATE members; $churn")
{
	sql($node, $changes, 'source');
	for my $name (qw(just_rows everything))
	{
		$node->wait_for_catchup($name);
		is(agreement($name), 't|t|t', "$name: later changes");
	}
}

# The changes alone would take 32 MB.  The server's queue of triggers takes 12 bytes a row, but
# only until each statement ends.
sql($node, q{CREATE TABLE big (k int); SELECT bf_table_follow(bf_table_create('big_keys', 1e6), 'big', 'k')});
my ($found, $megabytes) = peak_memory($node, <<'SQL');
SET work_mem = '1MB';
DO $$ BEGIN
    FOR i IN 0..99 LOOP INSERT INTO big SELECT i * 10000 + j FROM generate_series(1, 10000) j; END LOOP;
END $$;
SELECT bool_and(bf_table_contains('big_keys', i)) FROM generate_series(1, 1000000, 999) i
SQL
is($found, 't', 'a large load has its keys');
cmp_ok($megabytes, '<', 32 + 20, 'and takes little memory besides the 32 MB of shared buffers');

done_testing();
