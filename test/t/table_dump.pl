#!/usr/bin/perl
# Counting and expiring tables survive a dump, and a restore neither shortens a life nor renews it.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('table_dump');
my $directory = PostgreSQL::Test::Utils::tempdir();

# The table "overfull" has one row, which is long enough to be toasted.
sql($node, <<'SQL');
SELECT bf_table_add_all(t, ARRAY(SELECT i % 3000 FROM generate_series(1, 5000) i))
FROM unnest(ARRAY[bf_table_create_counting('counting', 3000, 1e-6),
                  bf_table_create_counting('overfull', 10, 1e-12),
                  bf_table_create_expiring('lasting', 3000, '1 day', 1e-6),
                  bf_table_create_expiring('brief', 3000, '1 s', 1e-9)]) t;
SQL
$node->command_ok([ 'pg_dump', "--format=$_", "--file=$directory/$_", 'postgres' ], "$_ dump")
  for qw(plain custom);
ok($node->poll_query_until('postgres', q{SELECT (bf_table_info('brief')).estimated_count = 0}),
	'the brief keys expire');

my $contents = q{
	SELECT md5(bf_table_snapshot(t)::text)
	FROM unnest(ARRAY['counting', 'overfull', 'lasting']::regclass[]) t};

for my $format (qw(plain custom))
{
	sql($node, "CREATE DATABASE $format");
	$node->command_ok(
		$format eq 'plain'
		? [ 'psql', '-Xq', '--set=ON_ERROR_STOP=1', "--file=$directory/$format", $format ]
		: [ 'pg_restore', '--exit-on-error', "--dbname=$format", "$directory/$format" ],
		"$format restore");
	is(sql($node, $contents, $format), sql($node, $contents), "$format: same keys");
	is( sql($node, q{
		SELECT bf_table_remove_all('counting', ARRAY[1, 1, 1]), bf_table_remove('overfull', 1),
		       bf_table_add_all('lasting', ARRAY[1, -1])}, $format),
		'{t,t,f}|t|{f,t}', "$format: the tables take changes");
	is(sql($node, q{SELECT bf_table_contains('brief', 1), bf_table_expire('brief')}, $format),
		'f|3000', "$format: keys that expired in the dump are gone");
}

done_testing();
