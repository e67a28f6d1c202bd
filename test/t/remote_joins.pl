#!/usr/bin/perl
# With automatic prefiltering, a join sends its filter to postgres_fdw tables, and gives the same rows.
use strict;
use warnings;

use Bloom qw(new_node sql);
use Test::More;

my $local = new_node('local', 'session_preload_libraries = bloomfilter');
my $remote = new_node('remote', q{timezone = 'America/Lima'}, q{datestyle = 'ISO, MDY'});
my ($host, $port) = ($remote->host, $remote->port);
my $has_icu = sql($remote, q{SELECT count(*) > 0 FROM pg_collation WHERE collprovider = 'i'}) eq 't';

# The second shard has version 1.0, and another encoding.
sql($remote, q{CREATE DATABASE old ENCODING 'LATIN1' TEMPLATE template0});
sql($remote, q{CREATE EXTENSION bloomfilter VERSION '1.0'}, 'old');
for my $shard ([ 'postgres', 0 ], [ 'old', 5000 ])
{
	sql($remote, qq{
		CREATE TABLE fact AS SELECT id, nullif(id % 1000, 8) AS k, chr(233) || id % 1000 AS name
		FROM generate_series($shard->[1], $shard->[1] + 4999) id;
		CREATE INDEX ON fact (k);
		CREATE TABLE dim AS SELECT generate_series(7, 999, 20) AS k}, $shard->[0]);
}

my $servers = join '', map {
	qq{CREATE SERVER $_ FOREIGN DATA WRAPPER postgres_fdw
	   OPTIONS (host '$host', port '$port', dbname '$_', extensions 'bloomfilter', async_capable 'on');
	   CREATE USER MAPPING FOR CURRENT_USER SERVER $_;}
} qw(postgres old);
my $tables = qq{
	CREATE EXTENSION postgres_fdw;
	$servers
	CREATE TABLE dim AS SELECT k, chr(233) || k AS name, k % 20 AS region FROM generate_series(0, 999) k;
	CREATE VIEW few AS SELECT * FROM dim WHERE region = 7;
	CREATE TABLE shards (id int, k int, name text) PARTITION BY RANGE (id);
	CREATE FOREIGN TABLE fact PARTITION OF shards FOR VALUES FROM (0) TO (5000) SERVER postgres;
	CREATE FOREIGN TABLE old PARTITION OF shards FOR VALUES FROM (5000) TO (10000) SERVER old OPTIONS (table_name 'fact');
	CREATE FOREIGN TABLE remote_dim (k int) SERVER postgres OPTIONS (table_name 'dim');
	ANALYZE dim, shards, remote_dim};
sql($local, $tables);

# Check that a query gives the same with the setting on and off, and return its plan and notices with it on.
sub compare
{
	my ($name, $query, $setup, $database) = @_;
	my %seen;

	$setup //= '';
	for my $setting (qw(on off))
	{
		my (undef, $rows, $error) = $local->psql($database // 'postgres',
			"BEGIN; SET bloomfilter.prefilter_joins = $setting; $setup; $query; ROLLBACK");

		$seen{$setting} = join "\n", $error, sort split /\n/, $rows;
	}
	ok($seen{on} eq $seen{off} && $seen{on} =~ /^\n./, "$name: the same rows") or diag substr $seen{on}, 0, 500;

	my (undef, $plan, $notices) = $local->psql($database // 'postgres', qq{
		BEGIN; SET bloomfilter.prefilter_joins = on; $setup; SET bloomfilter.explain_joins = on;
		EXPLAIN (ANALYZE, VERBOSE, COSTS OFF, TIMING OFF) $query; ROLLBACK});
	return "$plan\n$notices";
}

# The filter was sent, and each foreign scan fetched a small part of its 5,000 rows.
sub is_filtered
{
	my ($name, @arguments) = @_;
	my $plan = compare($name, @arguments);
	my @fetched = $plan =~ /Foreign Scan on .*actual rows=(\d+)/g;

	ok($plan =~ /Sent: true/ && @fetched && !grep({ $_ > 700 } @fetched), "$name: filtered") or diag $plan;
	return $plan;
}

sub is_left_alone
{
	my ($name, $reason, @arguments) = @_;
	my $plan = compare($name, @arguments);

	ok($plan !~ /bf_contains/ && $plan =~ $reason, "$name: left alone") or diag $plan;
	return;
}

my $join = 'SELECT id FROM fact JOIN few USING (k)';
like(is_filtered('inner join', $join), qr/filters "fact" by a filter sent from "dim"/, 'the notice');
like(sql($local, "SET bloomfilter.prefilter_joins = on; EXPLAIN $join"), qr/Prefilter Key: dim.k\n *->/, 'plain EXPLAIN tells of no run');
is_filtered('merge join', $join, 'SET enable_hashjoin = off; SET enable_nestloop = off');
is_filtered('semi join', 'SELECT id FROM fact WHERE k IN (SELECT k FROM few)');
is_filtered('nullable side', 'SELECT few.k, id FROM few LEFT JOIN fact USING (k)');
is_filtered('two columns', 'SELECT id FROM fact JOIN few USING (k, name)');
is_filtered('text, in another encoding, to version 1.0', 'SELECT id FROM old JOIN few USING (name)');
is_filtered('NULL keys in the source', 'SELECT id FROM fact JOIN few USING (name)', 'UPDATE dim SET name = NULL WHERE k < 100');
is_filtered('one column of two', 'SELECT id FROM fact f JOIN few ON (f.k + 0, f.name) = (few.k, few.name)');
is_filtered('two joins', 'SELECT id FROM fact f JOIN few a USING (k) JOIN few b ON b.name = f.name');
is_filtered('a parameter of its own', "$join WHERE id > (SELECT 100)");
is_filtered('source of a write', 'UPDATE dim SET region = 0 FROM fact WHERE fact.k = dim.k AND region = 7 RETURNING dim.k');

my $plan = is_filtered('partitions', 'SELECT id FROM shards JOIN few USING (k)');
is(scalar(() = $plan =~ /BloomSend/g) . ' ' . scalar(() = $plan =~ /Async Foreign Scan/g),
	'1 2', 'one filter serves two asynchronous scans');
my $ratios = 'SELECT s.* FROM few JOIN (SELECT k, 1 / (count(*) / 10) FROM shards WHERE k >= 0 GROUP BY k) s USING (k)';
is_filtered('groups over partitions', $ratios);
my $mixed = 'CREATE TABLE here PARTITION OF shards DEFAULT; INSERT INTO shards SELECT id + 10000, k FROM shards; ANALYZE here';
like(is_filtered('a local partition too', 'SELECT id FROM shards JOIN few USING (k)', $mixed), qr/BloomScan\) on public.here/,
	'which has a filter of its own');
is_left_alone('groups over both kinds', qr/BloomCheck/, $ratios =~ s{/ 10}{/ 20}r, $mixed);
compare('branches with different keys', q{
	SELECT id FROM (SELECT id, k, name || '' AS name FROM fact UNION ALL SELECT id, k + 0, name FROM old) u JOIN few USING (k, name)});

is_filtered('two foreign tables in one branch', q{
	SELECT id FROM (SELECT k, f.id FROM fact f JOIN old USING (k) UNION ALL SELECT k, id FROM old) u JOIN few USING (k)},
	'SET enable_nestloop = off');

# A foreign partition that can have none of the keys is not asked, whether or not a filter could be sent to it.
for my $setup ('', 'SET enable_async_append = off', 'ALTER SERVER old OPTIONS (DROP extensions)')
{
	like(compare("skipping, $setup", 'SELECT s.name FROM shards s JOIN few ON id = few.k', $setup),
		qr/Partitions Skipped: 1.*on public.old \w+ \(never executed\)/s, 'the other shard is skipped');
}
compare('skipping on rescans', 'SELECT (SELECT count(*) FROM shards JOIN few ON id = few.k + i) FROM unnest(ARRAY[0, 5000, 0]) i',
	'SET bloomfilter.debug_all_filters = on');
compare('keys that come after the scans are launched', 'SELECT id FROM shards JOIN few ON id = 5000 + 1000 / few.k');
compare("a foreign table's CHECK, which nothing enforces", 'SELECT s.name FROM shards s JOIN few USING (k)',
	'ALTER FOREIGN TABLE old ADD CHECK (k < 0); SET constraint_exclusion = off');

# The filter depends on no parameter of an outer query, so it is right for every rescan.
like(compare('rescans', q{
	SELECT (SELECT sum(id) FROM fact JOIN dim d USING (k) WHERE d.region = r AND d.k < 200 AND id > r * 100) FROM generate_series(6, 9) r}),
	qr/Sent: true/, 'rescans: filtered');

# What postgres_fdw sends whole, it still does.
my $no_local_join = 'SET enable_hashjoin = off; SET enable_mergejoin = off; SET enable_nestloop = off';
is_left_alone('a remote join', qr/Relations: .*JOIN/, 'SELECT id FROM fact JOIN remote_dim USING (k)', $no_local_join);
is_left_alone('a remote aggregate', qr/joined or grouped on the remote server/,
	'SELECT s.* FROM few JOIN (SELECT k, count(*) FROM fact GROUP BY k) s USING (k)');
is_left_alone('a remote OFFSET', qr/LIMIT, OFFSET or a final sort on the remote server/,
	'SELECT id FROM (SELECT * FROM fact ORDER BY id OFFSET 2500) f JOIN few USING (k)');
is_left_alone('a remote LIMIT below a grouping', qr/LIMIT, OFFSET/,
	'SELECT n FROM (SELECT k, count(*) n FROM (SELECT * FROM fact ORDER BY id LIMIT 2500) l GROUP BY k) f JOIN few USING (k)');
is_left_alone('a remote update', qr/Remote SQL: UPDATE.* FROM /, 'UPDATE fact f SET name = NULL FROM remote_dim d WHERE f.k = d.k RETURNING id',
	$no_local_join);
is_left_alone('a delete', qr/a row is locked/, 'DELETE FROM fact f USING few WHERE f.k = few.k RETURNING id');
is_left_alone('locked rows', qr/a row is locked/, "$join FOR UPDATE OF fact");

# Where it would cost more than it saves
is_left_alone('one remote row', qr/filters no table/, "$join WHERE id = 7");
is_left_alone('a small scan', qr/expected to give few rows/, "$join WHERE id < 150");
is_left_alone('an unrestricted source', qr/most rows are expected to match/, 'SELECT id FROM fact JOIN dim USING (k)');
is_left_alone('look-ups', qr/filters no table/, 'SELECT id FROM fact JOIN few USING (k) WHERE few.k < 30',
	q{ALTER SERVER postgres OPTIONS (use_remote_estimate 'on', fdw_startup_cost '0'); SET enable_hashjoin = off; SET enable_mergejoin = off});
is_left_alone('look-ups of many rows each', qr/searched for a few rows at a time/,
	'SELECT s.* FROM few LEFT JOIN (SELECT k, id FROM unnest(ARRAY[4000]) low JOIN fact ON id > low OFFSET 0) s USING (k)',
	q{ALTER SERVER postgres OPTIONS (use_remote_estimate 'on', fdw_startup_cost '0', fdw_tuple_cost '1'); SET enable_material = off});
is_left_alone('LIMIT', qr/LIMIT/, "$join LIMIT 1");
my $prepared = q{SET plan_cache_mode = force_generic_plan; PREPARE p (int, int) AS
	SELECT id FROM fact JOIN dim USING (k) WHERE region BETWEEN $1 AND $2 UNION ALL SELECT 0};
is_filtered('a generic plan', 'EXECUTE p (7, 7)', $prepared);
like(compare("a generic plan, from $_", "EXECUTE p ($_, 19)", $prepared), qr/Sent: false/, 'with all keys or none, nothing is sent')
  for 0, 20;

# What is missing
is_left_alone('not listed', qr/does not list bloomfilter/, $join, 'ALTER SERVER postgres OPTIONS (DROP extensions)');
is_left_alone('not created', qr/not created in this database/, $join, 'DROP EXTENSION bloomfilter');
is(sql($local, qq{
	BEGIN; SET bloomfilter.prefilter_joins = on; PREPARE p AS SELECT count(*) FROM ($join) j;
	EXECUTE p; DROP EXTENSION bloomfilter; EXECUTE p; ROLLBACK}), "250\n250", 'a cached plan does not outlive the extension');
is_left_alone('row-level security', qr/row-level security/, 'SELECT id FROM shards JOIN few USING (k)', q{
	CREATE ROLE clerk; GRANT SELECT ON shards, few TO clerk; ALTER TABLE shards ENABLE ROW LEVEL SECURITY;
	CREATE POLICY shown ON shards USING (id > 9);
	CREATE USER MAPPING FOR clerk SERVER postgres OPTIONS (user '} . sql($local, 'SELECT current_user') . q{', password_required 'false');
	CREATE USER MAPPING FOR clerk SERVER old OPTIONS (user '} . sql($local, 'SELECT current_user') . q{', password_required 'false');
	SET ROLE clerk});
is_left_alone('a security barrier', qr/security barrier/, 'SELECT id FROM shown JOIN few USING (k)',
	'CREATE VIEW shown WITH (security_barrier) AS SELECT * FROM fact WHERE id > 9');
my $file = $local->basedir . '/keys.txt';
is_left_alone('another wrapper', qr/not one of postgres_fdw/, 'SELECT k FROM listed JOIN few USING (k)', qq{
	CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw; COPY (SELECT k FROM fact) TO '$file';
	CREATE FOREIGN TABLE listed (k int) SERVER files OPTIONS (filename '$file'); ANALYZE listed});
sql($local, q{CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0});
sql($local, "CREATE EXTENSION bloomfilter; $tables", 'latin');
is_left_alone("$_ from another encoding", qr/type that can be sent/, 'SELECT id FROM typed JOIN picked USING (name)', qq{
	CREATE FOREIGN TABLE typed (id int, name $_) SERVER postgres OPTIONS (table_name 'fact');
	CREATE TABLE picked AS SELECT name::$_ FROM few; ANALYZE typed, picked}, 'latin') for qw(text char(9) name);

# Each is a declared type, the remote column as an expression of i, and whether a filter is to remove rows.
sql($remote, q{CREATE EXTENSION citext; CREATE TYPE mood AS ENUM (} . join(', ', map { "'m$_'" } 0 .. 999) . ')');
sql($remote, q{CREATE COLLATION folded (provider = icu, locale = 'und-u-ks-level2', deterministic = false)}) if $has_icu;
sql($remote, q{
	CREATE TYPE pair AS (a int, b int);
	CREATE TYPE shouted AS ENUM (} . join(', ', map { "'s$_'" } 0 .. 999) . q{);
	CREATE FUNCTION shout(shouted) RETURNS text IMMUTABLE RETURN upper(concat($1));
	CREATE CAST (shouted AS text) WITH FUNCTION shout});
sql($local, 'CREATE DOMAIN code AS numeric(9, 1)');
my @columns = (
	[ 'int8', 'i::int8' ], [ 'int8', 'i::int2' ], [ 'int4', q{lpad(i::text, 5, '0')} ], [ 'int4', 'i::numeric' ],
	[ 'int4', 'to_json(i)' ], [ 'int8', 'i::bit(10)' ], [ 'oid', '(-i)::oid' ], [ 'numeric(9, 1)', 'i + 0.04' ],
	[ 'code', 'i + 0.06' ], [ 'float4', 'i / 7.0::float8' ], [ 'float8', '(i / 7.0)::float4' ],
	[ 'uuid', 'md5(i::text)::uuid' ], [ 'uuid', 'upper(md5(i::text))' ], [ 'bytea', 'int4send(i)' ],
	[ 'inet', q{inet '10.0.0.0' + i} ], [ 'macaddr', q{lpad(i::text, 12, '0')::macaddr} ],
	[ 'time(0)', q{time '01:00:00.4' + i * interval '1 s'} ], [ 'bool', 'i = 7', 0 ],
	[ 'text', 'i' ], [ 'text', 'i::char(6)' ], [ 'char(6)', q{i || ' '} ], [ 'varchar(3)', q{lpad(i::text, 3) || '  '} ],
	[ 'name', q{i || repeat('x', 70)} ], [ 'text', q{i || repeat('x', 70)} ], [ 'text', q{('m' || i)::mood} ],
	[ 'text', q{('s' || i)::shouted} ], [ 'text', 'ROW(i, NULL)::pair' ],
	[ 'text', q{('A' || i)::citext} ], [ 'text', q{inet '10.0.0.0' + i} ], [ 'text', q{inet '::' + i} ], [ 'text', 'ARRAY[i, 1]' ],
	[ 'text', 'CASE WHEN i % 20 = 7 THEN i > 500 END' ], $has_icu ? [ 'text', q{('A' || i) COLLATE folded} ] : (),
	[ 'date', q{date '2024-01-01' + i} ], [ 'date', q{to_char(date '2024-01-01' + i, 'DD/MM/YYYY')}, 0 ],
	[ 'timestamp', q{date '2024-01-01' + i} ], [ 'timestamp(0)', 'to_timestamp(i + 0.4)' ], [ 'timestamptz', 'to_timestamp(i)' ],
	[ 'timestamptz', q{timestamp '2024-01-01' + i * interval '1 day'}, 0 ]);
my $styles = q{SET timezone = 'Asia/Tokyo'; SET datestyle = 'ISO, DMY';};
for my $n (0 .. $#columns)
{
	my ($type, $value, $removes) = @{ $columns[$n] };
	my $check = ($removes // 1) ? \&is_filtered : \&compare;

	sql($remote, "CREATE TABLE t$n AS SELECT i, $value AS k FROM generate_series(0, 999) i, generate_series(1, 2)");
	$check->("$value as $type", "SELECT i FROM t$n JOIN picked USING (k)", qq{
		$styles CREATE FOREIGN TABLE t$n (i int, k $type) SERVER postgres;
		ALTER FOREIGN TABLE t$n ALTER k SET (n_distinct = 1000); ANALYZE t$n;
		CREATE TABLE picked AS SELECT DISTINCT k FROM t$n WHERE i % 20 = 7; ANALYZE picked});
}

# These are not sent: each is a type, the remote column, and the join's operator.
sql($remote, 'CREATE TABLE unsent AS SELECT i, ROW(i)::text AS as_row FROM generate_series(0, 999) i, generate_series(1, 2)');
my $congruent = q{
	CREATE FUNCTION congruent(a int, b int) RETURNS bool IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN a % 500 = b % 500; END';
	CREATE FUNCTION hash_congruent(a int) RETURNS int IMMUTABLE STRICT LANGUAGE plpgsql AS 'BEGIN RETURN a % 500; END';
	CREATE OPERATOR === (LEFTARG = int, RIGHTARG = int, FUNCTION = congruent, COMMUTATOR = ===, HASHES, JOIN = eqjoinsel);
	CREATE OPERATOR CLASS congruent_ops FOR TYPE int USING hash AS OPERATOR 1 ===, FUNCTION 1 hash_congruent(int)};
sql($local, "CREATE EXTENSION citext; CREATE TYPE single AS (i int); $congruent");
for my $key ([qw(interval i =)], [qw(citext i =)], [qw(jsonb i =)], [qw(single as_row =)], [qw(int i ===)])
{
	my ($type, $column, $operator) = @$key;

	is_left_alone("$type $operator $type", qr/type that can be sent/, "SELECT i FROM picked p LEFT JOIN unsent u ON u.k $operator p.k", qq{
		CREATE FOREIGN TABLE unsent (i int, k $type OPTIONS (column_name '$column')) SERVER postgres; ANALYZE unsent;
		CREATE TABLE picked AS SELECT k FROM unsent WHERE i % 20 = 7; ANALYZE picked});
}

for my $column ([ 0, 'int8' ], [ 23, 'text' ])
{
	my ($n, $type) = @$column;
	my ($sent) = sql($local, qq{
		BEGIN; CREATE FOREIGN TABLE t$n (k $type) SERVER postgres; CREATE TABLE picked (k $type);
		SET bloomfilter.prefilter_joins = on; SET bloomfilter.debug_all_filters = on;
		EXPLAIN VERBOSE SELECT FROM t$n JOIN picked USING (k); ROLLBACK}) =~ /Remote SQL: (.*)/;
	my $filter = sql($remote, "SELECT quote_literal(bf_agg(1::$type))");

	like(sql($remote, 'EXPLAIN ' . $sent =~ s/\$1/$filter/gr), qr/BloomScan/, "$type: where the types agree, the remote scan is batched");
}

done_testing();
