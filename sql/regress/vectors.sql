-- Filters that the other systems themselves made.  test/vectors/README.md describes them.
\getenv source PG_ABS_SRCDIR
\set vectors :source '/test/vectors/selection.jsonl'
\set check :source '/test/vectors/check.sql'
\set ECHO none
\i :check
