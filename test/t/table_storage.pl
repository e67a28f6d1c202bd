#!/usr/bin/perl
# Only a table that the heap's code stores, under whatever name, can be a filter table or be read a page at a time.
use strict;
use warnings;

use Bloom qw(new_node sql);
use Test::More;

my $node = new_node('table_storage');

sql($node, q{
	CREATE FUNCTION other_table_handler(internal) RETURNS table_am_handler LANGUAGE c AS 'bf_neighbor';
	CREATE ACCESS METHOD other TYPE TABLE HANDLER other_table_handler;
	CREATE ACCESS METHOD renamed_heap TYPE TABLE HANDLER heap_tableam_handler;
	SELECT bf_table_add(bf_table_create_expiring('original', 10, '1 day'), 1);
	CREATE TABLE copy (LIKE original INCLUDING ALL) USING other;
	INSERT INTO copy TABLE original});

sub is_refused
{
	my ($script) = @_;
	my (undef, undef, $error) = $node->psql('postgres', "\\set VERBOSITY verbose\n$script");

	return like($error, qr/0A000: .*\nDETAIL:  Its access method is "other"/, "refused: $script");
}

is_refused("SELECT bf_table_$_")
  for (q{contains('copy', 1)}, q{add('copy', 2)}, q{snapshot('copy')}, q{expire('copy')}, q{clear('copy')});
is_refused(q{SET default_table_access_method = other; SELECT bf_table_create('t', 10)});

is( sql($node, q{
	SET default_table_access_method = renamed_heap;
	SELECT bf_table_add(bf_table_create('renamed', 10), 1);
	SELECT bf_table_contains('renamed', 1)}),
	"t\nt", 'the heap serves under another name');

sql($node, q{
	CREATE TABLE parts (k int) PARTITION BY RANGE (k);
	CREATE TABLE in_heap PARTITION OF parts FOR VALUES FROM (0) TO (20000);
	CREATE TABLE in_other PARTITION OF parts DEFAULT USING other;
	INSERT INTO parts SELECT generate_series(1, 40000);
	CREATE TABLE few AS SELECT i * 1000 AS k FROM generate_series(1, 40) i;
	ANALYZE parts, few});
for my $query ('SELECT bf_agg(k) FROM parts', 'SELECT FROM parts WHERE (SELECT bf_agg(k) FROM few) @> k', 'SELECT FROM parts JOIN few USING (k)')
{
	my $plan = sql($node, "SELECT bf_prefilter_joins(); EXPLAIN $query");

	like($plan, qr/Custom Scan \S+ on in_heap.*Seq Scan on in_other/s, "only the heap is batched: $query");
}
unlike(sql($node, 'EXPLAIN SELECT bf_agg(k) FROM in_other'), qr/Bloom/, 'no batched aggregate without a heap');

done_testing();
