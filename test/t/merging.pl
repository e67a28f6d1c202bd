#!/usr/bin/perl
# Merging many small values does work in proportion to their number.
#
# The work is counted in pages of memory written.  glibc is told to map each
# large allocation afresh, so that every page of it causes a fault.
use strict;
use warnings;

use Bloom qw(new_node sql);
use Test::More;

local @ENV{qw(MALLOC_MMAP_THRESHOLD_ MALLOC_TRIM_THRESHOLD_ MALLOC_TOP_PAD_)} = (16384, 0, 0);
my $node = new_node('merging', 'max_parallel_workers_per_gather = 0', 'jit = off');

sub pages_written
{
	my ($query) = @_;
	my $faults = q{SELECT split_part(pg_read_file('/proc/self/stat'), ' ', 10);};
	my (undef, $before, undef, $after) = split /\n/, sql($node, "$query; $faults $query; $faults");

	return $after - $before;
}

plan skip_all => 'this allocator reuses large blocks'
  if pages_written(q{SELECT sum(length(repeat('x', 40000 + i))) FROM generate_series(1, 100) i}) < 500;

sql($node, q{
	CREATE TABLE parts AS
	SELECT i / 20 AS part, bf_agg(i, 1e6, 1e-9, 'counting') AS f, bf_topk_agg(i, 10, 1, 100000) AS t
	FROM generate_series(0, 39999) i GROUP BY 1});

# Four times the parts would take sixteen times the work, if each rewrote the result.
for my $call ('bf_union_agg(f)', 'bf_topk_merge_agg(t)')
{
	my ($few, $many) =
	  map { pages_written("SELECT length(${call}::bytea) FROM parts WHERE part < $_") } 500, 2000;

	cmp_ok($many, '<', 9 * $few + 500, "$call: $few pages for 500 parts, and $many for 2,000");
}

done_testing();
