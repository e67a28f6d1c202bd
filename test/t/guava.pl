#!/usr/bin/perl
# Filters go to the real Guava and come back from it.  scripts/test builds the peer.
use strict;
use warnings;

use Bloom qw(new_node sql);
use IPC::Run;
use Test::More;

my $node = new_node('guava');

# The first 2,000 keys are added.  Strings have every length up to 50 bytes or so.
sql($node, q{
	CREATE TABLE keys AS
	SELECT i, chr(233) || i || repeat(' ', i % 47) || chr(128512) AS text,
		   substr(sha512(int4send(i)), 1, i % 65) AS bytea,
		   (i - 1000) * 200000 AS int4, (i - 1000) * 900000000000007 AS int8
	FROM generate_series(1, 10000) i});

for my $case ([ 'text', 0.1 ], [ 'bytea', 1e-6 ], [ 'int4', 0.03 ], [ 'int8', 0.01 ])
{
	my ($type, $rate) = @$case;
	my $built = "(SELECT bf_agg($type, 2000, $rate, 'guava') FROM keys WHERE i <= 2000)";
	my $first = "ARRAY(SELECT $type FROM keys WHERE i <= 2000)";
	my $all = "ARRAY(SELECT $type FROM keys ORDER BY i)";

	# Neither side creates strategy 0, but both keep it in a filter that they load.
	my $old = "bf_import(set_byte(bf_export(bf_clear($built)), 0, 0), 'guava', '$type')";

	for my $strategy (1, 0)
	{
		my $filter = $strategy == 1 ? $built : "bf_add_all($old, $first)";
		my $name = "$type, strategy $strategy";
		my $ours = sql($node, "SELECT encode(bf_export($filter), 'hex')");
		my $input = "$ours\n" . sql($node, "SELECT $type FROM keys ORDER BY i");
		my $output;

		IPC::Run::run(
			[ 'java', '-cp', '/usr/share/java/guava.jar:test/java', 'GuavaPeer', $type, 2000, $rate ],
			\$input, \$output)
		  or die "peer failed\n";

		my ($theirs, $their_answers, $extended) = split /\n/, $output;
		my $imported = $strategy == 1 ? "bf_import('\\x$theirs', 'guava', '$type')" : $filter;
		my $our_answers = sql($node, "SELECT array_to_string(bf_contains_each($imported, $all), '')");

		ok($ours eq $theirs, "$name: both build the same bytes") if $strategy == 1;
		like($their_answers, qr/^t{2000}.*f/, "$name: Guava finds our keys");
		ok($our_answers eq $their_answers, "$name: both give the same answers");
		is(sql($node, "SELECT bf_import('\\x$extended', 'guava', '$type') = bf_import(
						   bf_export(bf_add_all($filter, $all)), 'guava', '$type')"),
			't', "$name: Guava adds to our filter as we do");
	}
}

done_testing();
