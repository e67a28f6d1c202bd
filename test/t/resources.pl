#!/usr/bin/perl
# Aggregates stay within their memory, and long loops can be cancelled.
use strict;
use warnings;

use Bloom qw(new_node sql peak_memory);
use Test::More;

# Shared buffers would count towards a process's memory as it touched them.
my $node = new_node('resources', 'shared_buffers = 2MB', 'max_parallel_workers_per_gather = 0',
	'dynamic_shared_memory_type = mmap');

sub within
{
	my ($name, $megabytes, $query, $expected) = @_;
	my ($result, $used) = peak_memory($node, $query);

	is($result, $expected, "$name: result");
	cmp_ok($used, '<', $megabytes, sprintf '%s: %.1f MB', $name, $used);
	return;
}

my $rows = 'FROM (SELECT generate_series(1, 4000000) AS i) s';
my $slack = 10;

within('sized', 2 * 1.2 + $slack, "SELECT bf_agg(i, 1e6) @> 1 $rows", 't');
within('sized, with row keys', 2 * 1.2 + $slack, "SELECT bf_agg(ROW(i), 1e6) @> ROW(1) $rows", 't');
for my $distinct (4_000_000, 1_000_000, 100)
{
	within("automatic, $distinct distinct", 48 * $distinct / 2**20 + $slack,
		"SELECT (bf_info(bf_agg(i % $distinct))).capacity $rows", $distinct);
}

# The planner expects 200 groups here, and so hashes them.
within('100,000 small groups', 3 * 4 + $slack, q{
	SET enable_sort = off;
	SELECT count(*) FROM (SELECT bf_agg(i, 100000) @> min(i) AS found
	                      FROM (SELECT generate_series(1, 300000) AS i) s GROUP BY i % 100000) s
	WHERE found}, 100_000);

# Groups that grow after they have all been started, in a hash aggregate
for my $sizing ('1e6', 'NULL')
{
	within("2,000 interleaved groups, capacity $sizing", 3 * 4 + $slack, qq{
		SET enable_sort = off;
		SELECT count(*) FROM (SELECT bf_agg(i, $sizing) @> min(i) AS found $rows GROUP BY i % 2000) s
		WHERE found}, 2000);
}

sql($node, 'CREATE TABLE stored AS SELECT bf_agg(i, 50000) AS f FROM generate_series(1, 3000) i GROUP BY i');
within('union of 180 MB of stored filters', $slack,
	'SELECT bf_union_agg(f) = (SELECT bf_agg(i, 50000) FROM generate_series(1, 3000) i) FROM stored',
	't');
within('probing them all', 4 + $slack, q{
	SET bloomfilter.cache_size = '4MB';
	SELECT count(*) FROM stored WHERE bf_contains_any(f, '{1, 2, 3, 4, 5}'::int[])}, 5);

sql($node, q{
	CREATE TABLE divided (k int) PARTITION BY HASH (k);
	SELECT format('CREATE TABLE p%s PARTITION OF divided FOR VALUES WITH (MODULUS 32, REMAINDER %1$s)', i)
	FROM generate_series(0, 31) i \gexec
	INSERT INTO divided SELECT generate_series(1, 3200);
	ANALYZE divided});

# Folding makes four copies.
within('planning 32 partitions with a 6 MB filter', 4 * 6 + $slack,
	'SELECT count(*) FROM divided WHERE bf_add(bf_create(5e6), 1) @> k', 1);
within('a 1.2 MB parameter for 32 partitions, passed as the manual advises', 8 * 1.2 + $slack, q{
	PREPARE matches (bloomfilter) AS SELECT count(*) FROM divided WHERE (SELECT $1) @> k;
	EXECUTE matches (bf_add(bf_create(1e6), 1))}, 1);

# The last branch of a UNION ALL of parallel joins sees how much shared memory the others still hold.
sql($node, q{
	CREATE TABLE probed AS SELECT generate_series(1, 200000) AS k;
	CREATE TABLE hashed AS SELECT generate_series(1, 150000) AS k;
	ANALYZE probed, hashed;
	CREATE FUNCTION shared_kilobytes() RETURNS int8 STABLE LANGUAGE sql AS
	$$SELECT sum((pg_stat_file('pg_dynshmem/' || name)).size) / 1024 FROM pg_ls_dir('pg_dynshmem') name$$;
	ALTER FUNCTION shared_kilobytes PARALLEL SAFE});
my $joins = '(SELECT count(*) * 0 AS n FROM probed JOIN hashed USING (k)) UNION ALL ' x 6;
my %shared;
for my $setting (qw(off on))
{
	my $setup = qq{
		LOAD 'bloomfilter'; SET bloomfilter.prefilter_joins = $setting; SET work_mem = '32MB';
		SET max_parallel_workers_per_gather = 1; SET parallel_setup_cost = 0; SET enable_parallel_append = off;
		SET min_parallel_table_scan_size = 0;};
	my $query = "SELECT max(n) FROM ($joins SELECT shared_kilobytes()) s";

	like(sql($node, "$setup EXPLAIN $query"), qr/Parallel Hash\n|Parallel Hash  /, "parallel joins, $setting");
	$shared{$setting} = sql($node, "$setup $query");
}
cmp_ok($shared{on}, '<', $shared{off} + 256, 'a parallel join frees its shared filter');

# A filter that cannot be read to its end stands in for one whose reading is cancelled.
is( sql($node, q{
	CREATE TABLE cut AS SELECT bf_add(bf_create(1e7), 1) AS f;
	SET allow_system_table_mods = on;
	SELECT reltoastrelid::regclass AS toast FROM pg_class WHERE relname = 'cut' \gset
	UPDATE pg_class SET relkind = 'r' WHERE oid = :'toast'::regclass;
	DELETE FROM :toast WHERE chunk_seq = 5000;
	UPDATE pg_class SET relkind = 't' WHERE oid = :'toast'::regclass;
	DO $$
	BEGIN
		FOR attempt IN 1..5 LOOP
			BEGIN
				PERFORM bf_contains_each(f, array_fill(1, '{1000}')) FROM cut;
				RAISE 'the filter was read';
			EXCEPTION WHEN data_corrupted THEN
			END;
		END LOOP;
		ASSERT (SELECT sum(total_bytes) FROM pg_backend_memory_contexts WHERE name = 'bloomfilter cache') < 1e6;
	END $$;
	SELECT 'done'}),
	'done', 'a load that is cut short leaves nothing in the cache');

# Made afresh for each row, the results would take several minutes.
is( $node->safe_psql('postgres', q{
	SELECT count(*) FROM (SELECT bf_agg(i, NULL, 0.5) OVER (ORDER BY i) @> i AS found
	                      FROM generate_series(1, 200000) i) s WHERE found}, timeout => 120),
	200_000, 'a running window adds only its new keys');

# Left alone, each of these would outlast the test's own time limit.
for my $query (
	'SELECT bf_simulate_fpp(bf_create(10), 1e15::int8)',
	'SELECT bf_simulate_fpp(bf_create(10), 1, 1e15::int8)',
	q{SELECT bf_add_all(bf_create_exact(4e9::int8, 2048, 'go'), array_fill('a'::text, '{5000000}'))})
{
	my (undef, undef, $error) = $node->psql('postgres', "SET statement_timeout = '1s'; $query",
		timeout => 120);

	like($error, qr/statement timeout/, "cancelled: $query");
}

done_testing();
