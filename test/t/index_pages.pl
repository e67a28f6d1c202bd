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

# The fixture is from a little-endian machine.
sql($node, slurp_file('test/compat/index.sql'));
my $file = file_of('fixture_index');
my $check = slurp_file('test/compat/check_index.sql');
gunzip('test/compat/1.2-index.gz', \my $released) or die 'cannot read the fixture';
replace_file($file, $released);
is(sql($node, $check), 'index|t', 'the pages of version 1.2 find every row');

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
		SELECT count(*) FROM t o WHERE EXISTS (SELECT FROM t WHERE line LIKE o.line AND line ILIKE upper(o.line) AND line = o.line OFFSET 0)},
		$encoding), 999, $encoding);
}

# A table of 30 GB that is nearly all holes has more groups than one page lists.
sql($node, 'CREATE TABLE huge (k int); CREATE INDEX huge_index ON huge USING bloomfilter (k); INSERT INTO huge VALUES (1)');
my $table = file_of('huge');
$node->stop;
for my $segment ($table, map { "$table.$_" } 1 .. 29)
{
	append_to_file($segment, '');
	truncate $segment, 2**30 or die "cannot extend $segment";
}
$node->start;
my $find = 'SET enable_seqscan = off; SELECT string_agg(k::text, \' \' ORDER BY k) FROM huge WHERE k IN (1, 2, 3)';
is(sql($node, "INSERT INTO huge VALUES (2); $find"), '1 2', 'rows at both ends of a long table');

# The new version of a row goes on its own page.
is(sql($node, qq{
	CREATE EXTENSION pageinspect;
	SELECT (page_header(get_raw_page('huge_index', 0))).lower < 4096;
	UPDATE huge SET k = 3 WHERE ctid = '(0,1)';
	$find}), "t\n2 3", 'an insert finds its group on an older page of the directory');

done_testing();
