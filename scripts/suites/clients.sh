# shellcheck shell=bash disable=SC2154
# The suite of scripts/test that runs the programs of docs/clients.md, with real drivers.

# shellcheck source=scripts/lib/examples.sh
. "$project/scripts/lib/examples.sh"

suite_clients() {
	need_packages python3-psycopg python3-xxhash default-jdk-headless libpostgresql-jdbc-java
	use_build default
	extract_programs docs/clients.md "$sandbox/programs"
	PROGRAMS=$sandbox/programs tap test/clients/clients.pl
}
