# What the TAP tests share.
package Bloom;

use strict;
use warnings;

use Exporter 'import';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;

our @EXPORT_OK = qw(new_node sql peak_memory pgbench_command);

# A running server that has the extension, with any further settings.
sub new_node
{
	my ($name, @settings) = @_;
	my $node = PostgreSQL::Test::Cluster->new($name);

	$node->init(allows_streaming => 1, extra => [ '--encoding=UTF8', '--no-locale' ]);
	$node->append_conf('postgresql.conf', join "\n", 'shared_buffers = 32MB',
		'log_statement = none', 'max_connections = 20', @settings);
	$node->start;
	sql($node, 'CREATE EXTENSION bloomfilter');
	return $node;
}

sub sql
{
	my ($node, $script, $database) = @_;
	return $node->safe_psql($database // 'postgres', $script);
}

# A query's result, and by how many megabytes it raised its process's peak of memory.
sub peak_memory
{
	my ($node, $query) = @_;
	my $peak = q{SELECT substring(pg_read_file('/proc/self/status') FROM 'VmHWM:\s*(\d+)');};
	my ($before, $result, $after) = split /\n/, sql($node, "SET jit = off; $peak $query; $peak");

	return ($result, ($after - $before) / 1024);
}

# The command that runs a script from four connections, with a fixed seed.
sub pgbench_command
{
	my ($node, $script, @options) = @_;
	my $file = PostgreSQL::Test::Utils::tempdir() . '/script.sql';

	append_to_file($file, $script);
	return [
		'pgbench', '--no-vacuum', '--random-seed=1', '--client=4', '--protocol=prepared',
		"--file=$file", @options, $node->connstr('postgres')
	];
}

1;
