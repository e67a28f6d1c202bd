#!/usr/bin/perl
# The limits themselves.  This takes minutes and several gigabytes.
use strict;
use warnings;

use Bloom qw(new_node sql peak_memory);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('limits', 'max_wal_size = 4GB', 'max_parallel_workers_per_gather = 0');
my $file = PostgreSQL::Test::Utils::tempdir() . '/dump';

sub error_of
{
	my ($query) = @_;
	return ($node->psql('postgres', "\\set VERBOSITY verbose\n$query"))[2];
}

# 112 bytes are not bits.
my $bits = (500 * 1024 * 1024 - 112) * 8;
like(error_of("SELECT bf_create_exact($bits + 1, 7, 'go')"), qr/54000/, 'one bit too many');
sql($node, qq{
	CREATE TABLE largest AS
	SELECT bf_add_all((SELECT bf_create_exact($bits, 7, 'go')), array_agg(i::text)) AS f
	FROM generate_series(1, 1000000) i});

my $summary = q{SELECT length(f::bytea), md5(f::bytea), f @> '7' FROM largest};
my $original = sql($node, $summary);
like($original, qr/^524288000\|\w+\|t$/, 'the largest filter is 500 MB');

sql($node, 'CREATE DATABASE restored');
$node->command_ok([ 'pg_dump', "--file=$file", 'postgres' ], 'dump');
$node->command_ok([ 'psql', '-Xq', '--set=ON_ERROR_STOP=1', "--file=$file", 'restored' ], 'restore');
is(sql($node, $summary, 'restored'), $original, 'it is restored unchanged');

my $automatic = 'SELECT (bf_info(bf_agg(i))).capacity FROM (SELECT generate_series(1, %d) AS i) s';
my ($capacity, $megabytes) = peak_memory($node, sprintf $automatic, 60_000_000);
is($capacity, 60_000_000, 'automatic sizing takes 60 million keys');
cmp_ok($megabytes * 2**20 / $capacity, '<', 48, sprintf 'in %d MB', $megabytes);
like(error_of(sprintf $automatic, 60_000_001), qr/54000.*Give a capacity/s, 'but no more');

done_testing();
