-- What docs/batched-scan.md takes for granted.
\i test/docs/fact.sql
