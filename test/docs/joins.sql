-- What docs/joins.md takes for granted.
\i test/docs/fact.sql
