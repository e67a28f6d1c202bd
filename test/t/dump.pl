#!/usr/bin/perl
# Filters survive pg_dump and binary COPY, and mean the same in every encoding.
use strict;
use warnings;

use Bloom qw(new_node sql);
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('dump');
my $directory = PostgreSQL::Test::Utils::tempdir();

# A restore runs with an empty search_path, and recomputes the generated column.
sql($node, 'CREATE DATABASE source');
sql($node, <<'SQL', 'source');
CREATE SCHEMA x;
CREATE EXTENSION bloomfilter SCHEMA x;
CREATE TABLE tagged (tags text[],
    f x.bloomfilter GENERATED ALWAYS AS (x.bf_add_all(x.bf_create(10), tags)) STORED);
INSERT INTO tagged VALUES ('{a,b}');
CREATE VIEW with_a AS SELECT count(*) FROM tagged WHERE f OPERATOR(x.@>) 'a';
CREATE TABLE filters AS
SELECT x.bf_agg(i::text, 1e5, 0.01, scheme) AS f
FROM unnest('{blocked,go,subms,redis,parquet,counting,guava,spark}'::text[]) scheme,
     generate_series(1, 999) i GROUP BY scheme
UNION ALL SELECT x.bf_add_all(x.bf_create(1, growth => 2), '{1,2,3,4,5}'::int[])
UNION ALL SELECT x.bf_remove(x.bf_add_all(x.bf_create_cuckoo(4), '{a,b,c,d,e,f}'::text[]), 'a')
UNION ALL SELECT x.bf_agg(1) WHERE false;
CREATE TABLE logs AS SELECT i, 'line ' || i AS line FROM generate_series(1, 999) i;
CREATE INDEX logs_index ON logs USING bloomfilter (i, line x.bf_ngram_ops(n = 4)) WITH (fpp = 0.001);
SELECT x.bf_table_add_all(x.bf_table_create('seen', 100), ARRAY(SELECT generate_series(1, 5000)));
SQL

my $contents = <<'SQL';
SELECT md5(string_agg(f::text, '' ORDER BY f::text)) FROM filters;
SELECT md5(x.bf_table_snapshot('seen')::text), (TABLE with_a);
SELECT pg_get_indexdef('logs_index'::regclass), x.bf_index_info('logs_index');
SQL
my $original = sql($node, $contents, 'source');

for my $format (qw(plain custom))
{
	my $file = "$directory/$format";

	sql($node, "CREATE DATABASE $format");
	$node->command_ok([ 'pg_dump', "--format=$format", "--file=$file", 'source' ], "$format dump");
	$node->command_ok(
		$format eq 'plain'
		? [ 'psql', '-Xq', '--set=ON_ERROR_STOP=1', "--file=$file", $format ]
		: [ 'pg_restore', '--exit-on-error', "--dbname=$format", $file ],
		"$format restore");
	is(sql($node, $contents, $format), $original, "$format: same contents");
	is( sql($node, q{
		SELECT true = ALL (x.bf_table_contains_each('seen', ARRAY(SELECT generate_series(1, 5000)))),
		       x.bf_table_add('seen', 0)}, $format),
		't|t', "$format: the filter table has its keys and takes more");
}

is( sql($node, qq{
	COPY filters TO '$directory/binary' (FORMAT binary);
	TRUNCATE filters;
	COPY filters FROM '$directory/binary' (FORMAT binary);
	$contents}, 'source'),
	$original, 'binary COPY round trip');

is( sql($node, <<"SQL"), '22P03', 'binary COPY refuses every truncation');
CREATE TABLE target (f bloomfilter);
CREATE FUNCTION load(bytes bytea) RETURNS text LANGUAGE plpgsql AS \$\$
BEGIN
    EXECUTE format('COPY (SELECT %L::bytea) TO %L (FORMAT binary)', bytes, '$directory/cut');
    COPY target FROM '$directory/cut' (FORMAT binary);
    RETURN 'ok';
EXCEPTION WHEN OTHERS THEN
    RETURN SQLSTATE;
END \$\$;
SELECT DISTINCT load(substr(f::bytea, 1, n))
FROM bf_add(bf_create(9), 1) f, generate_series(0, length(f::bytea) - 1) n;
SQL

# The keys are spelled in UTF-8 and converted, which SQL_ASCII does by leaving them alone.
my $build = <<'SQL';
CREATE TABLE keys AS SELECT convert_from('\xc2b0c2a7', 'UTF8') || i AS k FROM generate_series(1, 999) i;
SELECT md5(bf_agg(k)::text || bf_agg(k::name, 999, 0.01, 'go')::text || bf_agg(ROW(k::char(9)))::text),
       (SELECT count(*) FROM keys WHERE (SELECT bf_agg(k) FROM keys) @> k)
FROM keys;
SQL
my $in_utf8 = sql($node, $build);
like($in_utf8, qr/\|999$/, 'UTF8: every key is found');
for my $encoding (qw(latin1 euc_jp sql_ascii))
{
	sql($node, "CREATE DATABASE $encoding ENCODING $encoding TEMPLATE template0");
	is(sql($node, "CREATE EXTENSION bloomfilter; $build", $encoding),
		$in_utf8, "$encoding: same bytes");
}

done_testing();
