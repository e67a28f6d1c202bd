-- What docs/remote.md takes for granted.
\i test/docs/fact.sql

CREATE EXTENSION postgres_fdw;
SELECT format('CREATE SERVER %1$s FOREIGN DATA WRAPPER postgres_fdw OPTIONS (host %2$L, dbname %3$L);
               CREATE USER MAPPING FOR CURRENT_USER SERVER %1$s;
               CREATE SCHEMA %1$s;
               IMPORT FOREIGN SCHEMA public LIMIT TO (fact) FROM SERVER %1$s INTO %1$s', name, :'HOST', :'DBNAME')
FROM unnest(ARRAY['east', 'west']) name \gexec
