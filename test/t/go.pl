#!/usr/bin/perl
# Filters go to the real Go library and come back from it.  scripts/test builds the peer.
use strict;
use warnings;

use Bloom qw(new_node sql);
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

my $node = new_node('go');
my $directory = PostgreSQL::Test::Utils::tempdir();

# The first 2,000 keys are added.  They have every length up to 50 bytes or so.
sql($node, q{
	CREATE TABLE keys AS
	SELECT i, chr(233) || i || repeat(' ', i % 47) AS key FROM generate_series(1, 20000) i});

sub peer
{
	my ($count, @arguments) = @_;
	my $keys = sql($node, "SELECT key FROM keys WHERE i <= $count ORDER BY i");
	my $output;

	IPC::Run::run([ 'test/go/peer', @arguments ], \$keys, \$output) or die "peer failed\n";
	return $output;
}

my %forms = (
	hex => [ q{encode(bf_export(%s), 'hex')}, q{bf_import(decode('%s', 'hex'), 'go')} ],
	json => [ 'bf_export_json(%s)', q{bf_import_json('%s')} ]);

for my $form (sort keys %forms)
{
	my ($export, $import) = @{ $forms{$form} };

	for my $rate (0.1, 1e-6)
	{
		my $ours = sql($node,
			sprintf "SELECT $export FROM keys WHERE i <= 2000", "bf_agg(key, 2000, $rate, 'go')");
		my $theirs = peer(2000, 'build', $form, 2000, $rate);

		append_to_file("$directory/$form$rate", $ours);
		my $their_answers = peer(20_000, 'test', $form, "$directory/$form$rate");
		my $our_answers = sql($node,
			sprintf "SELECT string_agg(left(($import @> key)::text, 1), '' ORDER BY i) FROM keys",
			$theirs);

		ok($ours eq $theirs, "$form at $rate: both build the same bytes");
		like($their_answers, qr/^t{2000}.*f/, "$form at $rate: Go finds our keys");
		ok($our_answers eq $their_answers, "$form at $rate: both give the same answers");
	}
}

done_testing();
