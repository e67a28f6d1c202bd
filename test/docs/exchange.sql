-- The table that docs/exchange.md takes for granted.
CREATE TABLE users (id, name) AS VALUES (1, 'alice'), (2, 'bob'), (3, 'carol');
