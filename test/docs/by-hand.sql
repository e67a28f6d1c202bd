-- What docs/by-hand.md takes for granted.
\i test/docs/fact.sql
