#!/usr/bin/perl
# An index's pages: those that a release wrote, damaged ones, and a directory of several.
use strict;
use warnings;

use Bloom qw(new_node sql);
use IO::Uncompress::Gunzip qw(gunzip);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('pages', 'autovacuum = off');

sub file_of
{
	my ($relation) = @_;
	return $node->data_dir . '/' . sql($node, "SELECT pg_relation_filepath('$relation')");
}

# With the server stopped, give a file other contents.
sub replace_file
{
	my ($file, $contents) = @_;

	$node->stop;
	unlink $file;
	append_to_file($file, $contents);
	$node->start;
	return;
}

# Extend a table to 30 GB, nearly all of it holes.
sub make_huge
{
	my ($name) = @_;
	my $table = file_of($name);

	$node->stop;
	for my $segment ($table, map { "$table.$_" } 1 .. 29)
	{
		append_to_file($segment, '');
		truncate $segment, 2**30 or die "cannot extend $segment";
	}
	$node->start;
	return;
}

# The fixtures are from a little-endian machine.
my $check = slurp_file('test/compat/check_index.sql');
my $check_searches = q{
	SET enable_seqscan = off;
	SELECT count(*) FROM fixture_rows o
	WHERE EXISTS (SELECT FROM fixture_rows WHERE line ~ (substr(o.line, 2) || '$') AND o.id = ANY (numbers) AND document ->> 'id' = o.id::text OFFSET 0)};
my ($file, $released);
for my $version (qw(1.3 1.2))
{
	sql($node, slurp_file('test/compat/index.sql'));
	$file = file_of('fixture_index');
	gunzip("test/compat/$version-index.gz", \$released) or die 'cannot read the fixture';
	replace_file($file, $released);
	is(sql($node, $check), 'index|t', "the pages of version $version find every row");
	is(sql($node, $check_searches), 600, 'also by conditions that were added later');
	is(sql($node, qq{
		INSERT INTO fixture_rows SELECT i, 1, 'name', '2024-01-01', md5('')::uuid, ARRAY[i, -i], jsonb_build_object('id', i), 'Line ' || md5(i::text)
		FROM generate_series(601, 3000) i;
		UPDATE fixture_rows SET line = repeat(md5(line), 2) WHERE id <= 600;
		VACUUM fixture_rows;
		$check_searches;
		SELECT estimated_fpp < 0.001 FROM bf_index_info('fixture_index')}), "3000\nt", 'and they can be written to and vacuumed');
	sql($node, 'DROP TABLE fixture_rows');
}
sql($node, slurp_file('test/compat/index.sql'));
$file = file_of('fixture_index');

# Each is a change to the file.  A page ends with its number, version and type.
my $last = length($released) - 8192;
my %damage = (
	'an empty file' => sub { $_ = '' },
	'a file cut short' => sub { $_ = substr $_, 0, $last },
	'a zeroed directory' => sub { substr($_, 0, 8192) = "\0" x 8192 },
	'a changed entry' => sub { substr($_, 64, 1) ^= "\x01" },
	'too many entries' => sub { substr($_, 52, 4) = "\xff" x 4 },
	'zeroed filters' => sub { substr($_, 8192) = "\0" x $last },
	'filters out of place' => sub { $_ = substr($_, 0, 8192) . substr($_, 16384) . substr($_, 8192, 8192) },
	'a later format' => sub { substr($_, 8188, 1) = "\x03" });
for my $name (sort keys %damage)
{
	local $_ = $released;
	$damage{$name}->();
	replace_file($file, $_);

	my (undef, undef, $errors) = $node->psql('postgres', q{
		\set VERBOSITY verbose
		EXPLAIN SELECT FROM fixture_rows WHERE id = 1; -- planning does not fail
		SET enable_seqscan = off;
		SELECT FROM fixture_rows WHERE id = 1;
		INSERT INTO fixture_rows (id) VALUES (0);
		VACUUM fixture_rows;
		SELECT bf_index_info('fixture_index')}, on_error_stop => 0);
	is(scalar(() = $errors =~ /XX002: index "fixture_index" is damaged.*\n.*\nHINT:  REINDEX/g), 4, $name) or diag $errors;
}
is(sql($node, "REINDEX INDEX fixture_index; $check"), 'index|t', 'REINDEX mends it');

# Text is indexed in the database's own encoding.
for my $encoding (qw(LATIN5 EUC_JP SQL_ASCII))
{
	sql($node, "CREATE DATABASE \"$encoding\" ENCODING '$encoding' TEMPLATE template0");
	is(sql($node, q{
		CREATE EXTENSION bloomfilter;
		CREATE TABLE t AS SELECT 'number ' || convert_from('\xa4a2', getdatabaseencoding()) || md5(i::text) AS line FROM generate_series(1, 999) i;
		CREATE INDEX ON t USING bloomfilter (line bf_ngram_ops, line);
		SET enable_seqscan = off;
		SELECT count(*) FROM t o WHERE EXISTS (SELECT FROM t WHERE line LIKE o.line AND line ILIKE upper(o.line) AND line = o.line
			AND line ~ o.line AND upper(line) LIKE upper(o.line) OFFSET 0)},
		$encoding), 999, $encoding);
}

# A table of 30 GB has more groups than one page lists.
sql($node, 'CREATE TABLE huge (k int); CREATE INDEX huge_index ON huge USING bloomfilter (k); INSERT INTO huge VALUES (1)');
make_huge('huge');
my $find = 'SET enable_seqscan = off; SELECT string_agg(k::text, \' \' ORDER BY k) FROM huge WHERE k IN (1, 2, 3)';
is(sql($node, "INSERT INTO huge VALUES (2); $find"), '1 2', 'rows at both ends of a long table');

# The new version of a row goes on its own page.
is(sql($node, qq{
	CREATE EXTENSION pageinspect;
	SELECT (page_header(get_raw_page('huge_index', 0))).lower < 4096;
	UPDATE huge SET k = 3 WHERE ctid = '(0,1)';
	$find}), "t\n2 3", 'an insert finds its group on an older page of the directory');

# The first group then gets far more keys in one page than in its others, and is split.  Its entry is on a full page.
sql($node, q{
	CREATE TABLE uneven (keys int[]);
	CREATE INDEX ON uneven USING bloomfilter (keys);
	INSERT INTO uneven VALUES ('{1}')});
make_huge('uneven');
is(sql($node, q{
	INSERT INTO uneven VALUES ('{2}');
	UPDATE uneven SET keys = ARRAY(SELECT generate_series(3, 50000)) WHERE ctid = '(0,1)';
	SET default_statistics_target = 1;
	ANALYZE uneven;
	SET enable_seqscan = off;
	SELECT count(*) FROM uneven WHERE keys && '{2, 777}'}), 2, 'a group on an older page of the directory is split');
unlike(sql($node, q{SET enable_seqscan = off; EXPLAIN ANALYZE SELECT FROM uneven WHERE keys @> '{-1}'}), qr/lossy=/, 'and then rules out an absent key');

done_testing();
