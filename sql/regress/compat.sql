-- What each release stored, and the interface that it offered.  Its fixtures never change.
\getenv source PG_ABS_SRCDIR
\cd :source
\set ECHO none
\i test/compat/1.0-dump.sql
\i test/compat/check.sql
DROP TABLE fixture_values, fixture_table;

\i test/compat/1.1-dump.sql
\i test/compat/check.sql
\i test/compat/check_counts.sql
DROP TABLE fixture_values, fixture_table, fixture_sketches, fixture_counting, fixture_expiring;

\i test/compat/1.2-dump.sql
\i test/compat/check.sql
\i test/compat/check_counts.sql
\i test/compat/check_follow.sql
DROP TABLE fixture_values, fixture_table, fixture_sketches, fixture_counting, fixture_expiring,
           fixture_source, fixture_follower;

\i test/compat/1.3-dump.sql
\i test/compat/check.sql
\i test/compat/check_counts.sql
\i test/compat/check_follow.sql
\i test/compat/check_secrets.sql
DROP TABLE fixture_values, fixture_table, fixture_sketches, fixture_counting, fixture_expiring,
           fixture_source, fixture_follower, fixture_snapshots, fixture_parent, fixture_child, fixture_family,
           fixture_disabled, fixture_behind;

\set released `cat test/compat/*-interface.txt`
\set current `cat test/compat/interface.sql`
SELECT line AS lost_from_the_interface FROM string_to_table(:'released', E'\n') line
EXCEPT (:current);
