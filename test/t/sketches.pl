#!/usr/bin/perl
# Sketches survive dumps in any encoding, stay within their memory, and can be cancelled.
use strict;
use warnings;

use Bloom qw(new_node sql peak_memory);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('sketches', 'shared_buffers = 2MB', 'max_parallel_workers_per_gather = 0');
my $directory = PostgreSQL::Test::Utils::tempdir();

sub error_of
{
	my ($query, $database) = @_;
	my (undef, undef, $error) =
	  $node->psql($database // 'postgres', "\\set VERBOSITY sqlstate\n$query");

	return $error =~ /ERROR:\s+(\w+)/ ? $1 : 'none';
}

# The keys are spelled in UTF-8 and converted, which SQL_ASCII does by leaving them alone.
my $build = <<'SQL';
CREATE EXTENSION bloomfilter;
CREATE TABLE keys AS SELECT convert_from('\xc2b0c2a7', 'UTF8') || i % 99 AS k FROM generate_series(1, 999) i;
CREATE TABLE sketches AS
SELECT bf_cms_agg(k) AS c, bf_topk_agg(k, 99) AS t FROM keys
UNION ALL SELECT bf_cms_merge_agg(NULL), bf_topk_merge_agg(NULL);
SQL
my $contents = <<'SQL';
SELECT md5(string_agg(c::text || t::text, '' ORDER BY c::text)) FROM sketches;
SELECT count(*) FROM sketches, bf_topk_list(t)
WHERE key IN (TABLE keys) AND bf_cms_count(c, key) = count AND bf_topk_contains(t, key);
SQL
my $in_utf8;

for my $encoding (qw(utf8 latin1 euc_jp sql_ascii))
{
	my $file = "$directory/$encoding";

	sql($node, "CREATE DATABASE $_ ENCODING $encoding TEMPLATE template0")
	  for $encoding, "${encoding}_restored";
	sql($node, $build, $encoding);
	$in_utf8 //= sql($node, $contents, $encoding);
	$node->command_ok([ 'pg_dump', "--file=$file", $encoding ], "$encoding: dump");
	sql($node, "\\i $file", "${encoding}_restored");
	is(sql($node, $contents, "${encoding}_restored"), $in_utf8, "$encoding: same after a restore");
	is( sql($node, qq{
		COPY sketches TO '$file.copy' (FORMAT binary);
		TRUNCATE sketches;
		COPY sketches FROM '$file.copy' (FORMAT binary);
		$contents}, $encoding),
		$in_utf8, "$encoding: same after binary COPY");
}
like($in_utf8, qr/\n99$/, 'every key is listed and counted');

my $euro = sql($node, q{SELECT bf_topk_agg(U&'\20AC', 1)});
is(error_of("SELECT bf_topk_list('$euro')", 'latin1'), '22P05', 'a key that LATIN1 cannot show');
my $raw = sql($node, q{SELECT bf_topk_agg(E'\xff', 1)}, 'sql_ascii');
is(sql($node, "SELECT key = E'\\xff' FROM bf_topk_list('$raw')", 'sql_ascii'),
	't', 'SQL_ASCII lists any bytes');
is(error_of("SELECT bf_topk_list('$raw')", $_), '22021', "$_ refuses them") for qw(utf8 latin1);

sub within
{
	my ($name, $megabytes, $query, $expected) = @_;
	my ($result, $used) = peak_memory($node, "SET enable_sort = off; $query");

	is($result, $expected, "$name: result");
	cmp_ok($used, '<', $megabytes, sprintf '%s: %.1f MB', $name, $used);
	return;
}

sub rows
{
	my ($count) = @_;
	return "FROM (SELECT generate_series(1, $count) AS i) s";
}

my $slack = 10;
my %total = (
	cms => '(bf_cms_info(bf_cms_agg(i))).total',
	topk => '(bf_topk_info(bf_topk_agg(i::text, 10))).total');

for my $type (sort keys %total)
{
	my $sum = "SELECT sum(total) FROM (SELECT $total{$type}";

	within("$type of distinct keys", $slack, "SELECT $total{$type} " . rows(2_000_000), 2_000_000);
	within("$type, 30,000 small groups", 3 * 4 + $slack,
		"$sum " . rows(90_000) . ' GROUP BY i % 30000) g', 90_000);

	# These grow after they have all been started.
	within("$type, 600 interleaved groups", 3 * 4 + $slack,
		"$sum " . rows(1_200_000) . ' GROUP BY i % 600) g', 1_200_000);
}

sql($node, q{
	CREATE TABLE urls AS SELECT i % 300 AS site, lpad(i::text, 500) AS url FROM generate_series(1, 120000) i;
	ANALYZE urls});
within('topk, groups of long keys', 3 * 4 + $slack,
	'SELECT sum((bf_topk_info(t)).total) FROM (SELECT bf_topk_agg(url, 10) AS t FROM urls GROUP BY site) g',
	120_000);

# The planner expects few rows to pass this condition, so only sorting them keeps the memory down.
my $underestimated = q{
	SELECT sum((bf_topk_info(t)).total)
	FROM (SELECT bf_topk_agg(url, 10) AS t FROM urls WHERE site + 0 = site GROUP BY site) g};
cmp_ok((peak_memory($node, "SET enable_sort = off; $underestimated"))[1], '>', 3 * 4 + $slack,
	'topk, underestimated groups: hashing goes past work_mem, as the manual says');
within('topk, underestimated groups, sorted', 3 * 4 + $slack,
	"RESET enable_sort; SET enable_hashagg = off; $underestimated", 120_000);

sql($node, q{
	CREATE TABLE stored AS
	SELECT i, bf_cms_agg(i) AS c, bf_topk_add_all(bf_topk_create(10), ARRAY(SELECT generate_series(i, i + 999))) AS t
	FROM generate_series(1, 1000) i GROUP BY i});
within('merging 100 MB of stored sketches', $slack, q{
	SELECT (bf_cms_info(bf_cms_merge_agg(c))).total, (bf_topk_info(bf_topk_merge_agg(t))).total FROM stored},
	'1000|1000000');

# Left alone, this would take seconds to reach its last key, and then overflow.
is( error_of(q{
	SET statement_timeout = '200ms';
	SELECT bf_cms_add_all(bf_cms_add(bf_cms_create_exact(9, 1024), 1, 9223372036854775807 - 2999999),
	                      array_fill(1, '{3000000}'))}),
	'57014', 'adding an array is cancelled');

done_testing();
