#!/usr/bin/perl
# An index loses no row to concurrent writes, vacuums and builds, to crashes, or on a standby.
use strict;
use warnings;

use Bloom qw(new_node sql pgbench_command);
use IPC::Run;
use Test::More;

my $primary = new_node('primary', 'wal_consistency_checking = generic', 'autovacuum = off', 'restart_after_crash = on',
	'wal_keep_size = 2GB');
sql($primary, q{
	CREATE TABLE t (id bigserial, k int8, note text);
	CREATE INDEX t_index ON t USING bloomfilter (k, note);
	CREATE UNLOGGED TABLE fleeting AS SELECT 1 AS k;
	CREATE INDEX ON fleeting USING bloomfilter (k);

	-- How many of some rows the index does not find.  One snapshot serves throughout.
	CREATE FUNCTION lost(step int) RETURNS int8 STABLE LANGUAGE sql SET enable_seqscan = off SET jit = off AS $$
		SELECT count(*) FROM t o WHERE id % step = 0 AND NOT EXISTS (SELECT FROM t WHERE k = o.k AND id = o.id OFFSET 0)
	$$});

$primary->backup('backup');
my $standby = PostgreSQL::Test::Cluster->new('standby');
$standby->init_from_backup($primary, 'backup', has_streaming => 1);
$standby->append_conf('postgresql.conf', 'hot_standby_feedback = on');
$standby->start;

# One transaction in twelve is a VACUUM.  Updates keep to rows that no other client is changing.
my $workload = <<'END';
\set choice random(1, 12)
\set key random(1, 1000000000000)
\if :choice = 1
	VACUUM (SKIP_LOCKED) t;
\elif :choice <= 6
	INSERT INTO t (k, note) SELECT :key::int8 + i, 'note ' || i FROM generate_series(1, 30) i;
\elif :choice <= 10
	UPDATE t SET k = k + :key::int8 WHERE ctid = ANY (ARRAY(SELECT ctid FROM t WHERE (id + :key::int8) % 40 = 0 LIMIT 60 FOR UPDATE SKIP LOCKED));
\else
	BEGIN;
	INSERT INTO t (k) SELECT :key::int8 - i FROM generate_series(1, 30) i;
	ROLLBACK;
\endif
END

sub start_writers
{
	my ($transactions) = @_;
	my $output = '';

	return IPC::Run::start(pgbench_command($primary, $workload, "--transactions=$transactions"), '>', \$output, '2>&1');
}

# One connection queries the standby throughout, while the primary's index grows, is refreshed and is rebuilt.
my ($input, $output) = ('', '');
my $reader = IPC::Run::start([ 'psql', '-XAtq', '-d', $standby->connstr('postgres') ],
	'<', \$input, '>', \$output, '2>&1', IPC::Run::timeout(300));

sub ask_standby
{
	$output = '';
	$input = "SELECT lost(37);\n";
	$reader->pump until $output =~ /\n/;
	return $output;
}

for my $command ('SELECT', 'REINDEX INDEX CONCURRENTLY t_index')
{
	my $writers = start_writers(60);
	my $seen = '';

	$seen .= ask_standby() . sql($primary, 'SELECT lost(37)') for 1 .. 8;
	sql($primary, $command);
	$seen .= ask_standby() . sql($primary, 'SELECT lost(37)') for 1 .. 8;
	ok($writers->finish, "$command: the writers succeed");
	like($seen, qr/^[0\n]+$/, "$command: no row is lost meanwhile, on either server");
	is(sql($primary, 'SELECT lost(1), count(*) > 2000 FROM t'), '0|t', "$command: nor afterwards");
}
$primary->wait_for_catchup($standby);
is(ask_standby(), "0\n", 'the standby has caught up');
$reader->finish;

sub crash
{
	my ($condition) = @_;
	my $find = "SELECT min(pid) FROM pg_stat_activity WHERE $condition";

	$primary->poll_query_until('postgres', "SELECT ($find) IS NOT NULL") or die "no backend has $condition";
	my $offset = -s $primary->logfile;
	kill 'KILL', sql($primary, $find);
	$primary->wait_for_log(qr/ready to accept connections/, $offset);
	return;
}

my $writers = start_writers(1_000_000);
my $before = sql($primary, 'SELECT max(id) FROM t');
$primary->poll_query_until('postgres', "SELECT max(id) > $before + 500 FROM t");
crash(q{backend_type = 'client backend' AND pid <> pg_backend_pid()});
$writers->finish;
is(sql($primary, 'SELECT lost(1)'), 0, 'a crash among inserts and updates');

# An expression holds a command at one row: in a refresh, in moving a group, and in a build.
sql($primary, q{
	CREATE SEQUENCE visits;
	CREATE FUNCTION paused(k int8) RETURNS int8 IMMUTABLE LANGUAGE plpgsql AS $$
	BEGIN
		IF k = 9660 AND nextval('public.visits') = current_setting('test.visit', true)::int THEN
			PERFORM pg_sleep(600);
		END IF;
		RETURN k;
	END $$;
	CREATE TABLE u (k int8);
	CREATE INDEX u_index ON u USING bloomfilter (paused(k))});
for my $case ([ 'a refresh', 1, 'VACUUM u' ], [ 'a move', 2, 'VACUUM u' ], [ 'a build', 1, 'REINDEX INDEX u_index' ])
{
	my ($name, $visit, $command) = @$case;
	my $check = q{SET enable_seqscan = off; SELECT count(*) FROM generate_series(8001, 11000) i WHERE EXISTS (SELECT FROM u WHERE paused(k) = i OFFSET 0)};

	# The groups are sized for NULLs, and then get keys.  The standby would hold on to deleted rows, but not to aborted ones.
	sql($primary, q{
		TRUNCATE u; BEGIN; INSERT INTO u SELECT NULL FROM generate_series(1, 40000); ROLLBACK; VACUUM (TRUNCATE off) u;
		INSERT INTO u SELECT generate_series(30000, 1, -1); ALTER SEQUENCE visits RESTART});
	my $victim = IPC::Run::start([ 'psql', '-X', '-d', $primary->connstr('postgres'), '-c', "SET test.visit = $visit", '-c', $command ],
		'>', \my $ignored, '2>&1');

	$primary->poll_query_until('postgres', q{SELECT count(*) > 0 FROM pg_stat_activity WHERE wait_event = 'PgSleep'})
	  or die "$name did not reach the row";

	# Any commit puts what has been done so far on disk.
	sql($primary, 'INSERT INTO t (k) VALUES (0)');
	crash(q{wait_event = 'PgSleep'});
	$victim->finish;
	is(sql($primary, $check), 3000, "a crash in $name loses no row");
	is(sql($primary, "VACUUM u; $check; SELECT estimated_fpp < 0.001 FROM bf_index_info('u_index')"), "3000\nt", 'and VACUUM mends the index');
}

is(sql($primary, 'INSERT INTO fleeting VALUES (2); SET enable_seqscan = off; SELECT k FROM fleeting WHERE k IN (1, 2)'),
	2, 'an unlogged index is empty and usable');

$primary->wait_for_catchup($standby);
is(sql($standby, 'SELECT lost(1)'), 0, 'the standby replayed it all, with the same pages');
like(($standby->psql('postgres', 'EXPLAIN SELECT FROM fleeting WHERE k = 1'))[2], qr/cannot access temporary or unlogged relations/,
	'planning on a standby does not read an unlogged index');

# A build does not join another connection's scan in the middle.
sql($primary, q{
	CREATE TABLE wide AS SELECT i AS k, repeat('x', 900) FROM generate_series(1, 10000) i;
	BEGIN; DECLARE c CURSOR FOR SELECT FROM wide; MOVE 5000 IN c; COMMIT});
is(sql($primary, q{
	SELECT k > 1 FROM wide LIMIT 1;
	CREATE INDEX ON wide USING bloomfilter (k);
	SET enable_seqscan = off;
	SELECT count(*) FROM generate_series(1, 10000) i WHERE EXISTS (SELECT FROM wide WHERE k = i OFFSET 0)}),
	"t\n10000", 'a build while scans are synchronized');

done_testing();
