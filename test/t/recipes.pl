#!/usr/bin/perl
# The recipes of docs/tables.md and docs/forgetting.md, taken from the pages, lose no key however
# their rows arrive, nor do the triggers that earlier manuals gave.  Those of docs/exchange.md
# work on any rows.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $page = join '', map { slurp_file("docs/$_.md") } qw(tables forgetting following);
my $publisher = new_node('publisher', 'wal_level = logical');
my $subscriber = new_node('subscriber', 'wal_retrieve_retry_interval = 100ms');

# The first example that has the given text.
sub example
{
	my ($text) = @_;
	my ($found) = grep { index($_, $text) >= 0 } $page =~ /^```\w+\n(.*?)^```$/msg;

	return $found // BAIL_OUT("no example has $text");
}

my $sign_up = slurp_file('test/compat/1.1-plain-trigger.sql');
my $crawler = example('CREATE TABLE queue');

sub new_database
{
	my ($node, $name, $script) = @_;

	sql($node, "DROP DATABASE IF EXISTS $name; CREATE DATABASE $name");
	sql($node, "CREATE EXTENSION bloomfilter; $script", $name);
	return;
}

# Run shell commands in an empty directory.  They find the database "new" on the given node, and
# psql finds "old" on the publisher.
sub shell
{
	my ($node, $commands, $name) = @_;
	my $directory = PostgreSQL::Test::Utils::tempdir();
	my $function = <<'SH';
psql() { case "$*" in *old) command psql -X -p "$PUBLISHER_PORT" "$@" ;; *) command psql -X "$@" ;; esac; }
SH

	local $ENV{PUBLISHER} = $publisher->connstr('old');
	local $ENV{PUBLISHER_PORT} = $publisher->port;
	return $node->command_ok([ 'sh', '-ec', "cd '$directory'; $function $commands" ], $name);
}

sub fill_publisher
{
	my ($first, $last) = @_;

	return sql($publisher, <<"SQL", 'old');
INSERT INTO accounts SELECT 'name' || i FROM generate_series($first, $last) i;
UPDATE accounts SET name = 'renamed$first' WHERE name = 'name$first';
SELECT array_agg('/' || i) AS urls FROM generate_series($first, $last) i \\gset
CALL enqueue(:'urls');
SQL
}

# The number of accounts, of those that the filter has, and of the first 600 URLs that it has.
my $found = <<'SQL';
SELECT count(*), count(*) FILTER (WHERE bf_table_contains('taken_names', name)),
       (SELECT count(*) FROM generate_series(1, 600) i WHERE bf_table_contains('seen_urls', '/' || i))
FROM accounts
SQL

# The examples' own accounts would collide with those of the publisher.
my $receiver = "$sign_up $crawler TRUNCATE accounts; SELECT bf_table_clear('taken_names');";

new_database($publisher, 'old', "$sign_up $crawler");
fill_publisher(1, 300);

new_database($publisher, 'new', $receiver);
shell($publisher, example('pg_dump --data-only'), 'data-only restore');
is(sql($publisher, $found, 'new'), '302|302|300', 'a restore brings every key');

my $following = example('CREATE TABLE accounts') . "$crawler TRUNCATE accounts;";

new_database($publisher, 'new', $following);
shell($publisher, example('pg_dump --data-only'), 'data-only restore into a followed table');
is(sql($publisher, $found, 'new'), '302|302|300', 'that brings every key too');

new_database($publisher, 'new', "$following TRUNCATE seen_urls");
shell($publisher, example('ON_ERROR_STOP=1 --file=data.sql'), 'the restore of docs/following.md');
is(sql($publisher, $found, 'new'), '302|302|300', 'so does that');

new_database($publisher, 'new', "SELECT bf_table_create('seen_urls', 1e6, 1e-6)");
shell($publisher, 'pg_dump -a -t seen_urls --inserts --on-conflict-do-nothing old | psql new',
	'restore that skips conflicts');
like(
	($publisher->psql('new', q{SELECT bf_table_contains('seen_urls', '/1')}))[2],
	qr/filter table is damaged/, 'skipping conflicts is an error at the first look-up');

new_database($subscriber, 'new', $receiver);
shell($subscriber, example('CREATE SUBSCRIPTION'), 'subscription');
$subscriber->poll_query_until('new', q{SELECT bool_and(srsubstate = 'r') FROM pg_subscription_rel})
  or BAIL_OUT('the tables were not copied');
is(sql($subscriber, $found, 'new'), '302|302|300', 'the first copy brings every key');
fill_publisher(301, 600);
$publisher->wait_for_catchup('app');
is(sql($subscriber, $found, 'new'), '602|602|600', 'so do replicated inserts and updates');

(my $partitioned = $sign_up) =~ s/PRIMARY KEY\);/PRIMARY KEY) PARTITION BY RANGE (name);
	CREATE TABLE early PARTITION OF accounts FOR VALUES FROM ('a') TO ('m');/;
new_database($publisher, 'new', $partitioned);
is( sql($publisher, <<'SQL', 'new'), '{t,t,t,t,f}', 'rows written straight to partitions, old and new');
CREATE TABLE late PARTITION OF accounts DEFAULT;
INSERT INTO early VALUES ('carol');
UPDATE accounts SET name = 'zoe' WHERE name = 'bob';
SET session_replication_role = replica;
INSERT INTO early VALUES ('dave');
INSERT INTO late VALUES ('trent');
SELECT bf_table_contains_each('taken_names', ARRAY['carol', 'zoe', 'dave', 'trent', 'walter']);
SQL

# The counting filter has one copy for each member, and nothing else.
my $members = slurp_file('test/compat/1.1-counting-trigger.sql');
my $follows = q{
	SELECT count(*), bf_table_snapshot('member_names') = bf_add_all(bf_clear(bf_table_snapshot('member_names')), array_agg(name)) FROM members};
my $churn = <<'SQL';
INSERT INTO members SELECT 'name' || i FROM generate_series(1, 300) i;
INSERT INTO members VALUES ('alice') ON CONFLICT (name) DO UPDATE SET name = 'alice';
UPDATE members SET name = 'a' || name WHERE name LIKE 'name1%';
DELETE FROM members WHERE name LIKE '%0';
SQL

new_database($publisher, 'members', "$members CREATE PUBLICATION members FOR TABLE members");
new_database($subscriber, 'members', "$members TRUNCATE members; SELECT bf_table_clear('member_names')");
my $connection = $publisher->connstr('members');
sql($subscriber, "CREATE SUBSCRIPTION members CONNECTION \$\$$connection\$\$ PUBLICATION members", 'members');
$subscriber->wait_for_subscription_sync($publisher, 'members', 'members');
sql($publisher, $churn, 'members');
$publisher->wait_for_catchup('members');
is(sql($publisher, $follows, 'members'), '272|t', 'the filter follows inserts, updates and deletes');
is(sql($subscriber, $follows, 'members'), '272|t', 'and follows them on a subscriber');

new_database($publisher, 'new', '');
shell($publisher, 'pg_dump --no-publications members | psql new', 'full restore');
is(sql($publisher, $follows, 'new'), '272|t', 'a restore counts no name twice');

($partitioned = $members) =~ s/PRIMARY KEY\);/PRIMARY KEY) PARTITION BY RANGE (name);
	CREATE TABLE early PARTITION OF members FOR VALUES FROM ('a') TO ('m');
	CREATE TABLE late PARTITION OF members DEFAULT;/;
new_database($publisher, 'new', "$partitioned $churn");
is(sql($publisher, $follows, 'new'), '272|t', 'it follows rows that move between partitions');

# Each recipe that exports the users' keys gives bytes, even if there are no keys.
my @exports = grep { /FROM users/ } slurp_file('docs/exchange.md') =~ /^```sql\n(.*?)^```$/msg;

is(scalar @exports, 7, 'every scheme has a recipe');
for my $case ([ 'no rows', 'LIMIT 0' ], [ 'only NULLs', '' ])
{
	my ($name, $limit) = @$case;

	new_database($publisher, 'new', "CREATE TABLE users AS SELECT NULL::int AS id, NULL::text AS name $limit");
	for my $recipe (@exports)
	{
		my ($scheme) = $recipe =~ /'([a-z]+)'[,)]/;
		my ($status, $output, $error) = $publisher->psql('new', "\\pset null NULL\n$recipe");

		is($error, '', "$scheme, $name: no error");
		like($output, qr/\A(?!.*NULL)./s, "$scheme, $name: a result");
	}
}

done_testing();
