#!/usr/bin/perl
# Run the programs of docs/clients.md, which scripts/test has put in the directory PROGRAMS.
use strict;
use warnings;

use Bloom qw(new_node);
use File::Basename;
use IPC::Run;
use PostgreSQL::Test::Utils;
use Test::More;

# JDBC cannot use a Unix socket.  The framework has chosen a free port.
my $node = new_node('clients', q{listen_addresses = '127.0.0.1'});
my $url = 'jdbc:postgresql://127.0.0.1:' . $node->port . '/postgres?user=' . getpwuid $>;

local @ENV{qw(PGHOST PGPORT PGDATABASE)} = ($node->host, $node->port, 'postgres');
local $ENV{PYTHONPATH} = $ENV{PROGRAMS};

# Debian's modules are installed for its own Python, which may not be the first on the path.
my @python = ('/usr/bin/python3', '-B');
my @java = ('java', '--class-path', '/usr/share/java/postgresql.jar');

# What a program should print is in the comments on the lines that print.
for my $file (glob "$ENV{PROGRAMS}/*")
{
	my @expected = slurp_file($file) =~ m{\bprint(?:ln)?\(.*\);? +(?:#|//) (.*\n)}g;
	my $command = $file =~ /\.py$/ ? [ @python, $file ] : [ @java, $file, $url ];
	my $output;

	ok(IPC::Run::run($command, '>&', \$output), basename($file) . ' runs');
	is($output, join('', @expected), basename($file) . ' prints what the page says');
}

command_ok([ @python, 'test/clients/test_reader.py' ], 'the reader agrees with the server');

done_testing();
