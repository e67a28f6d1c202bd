-- Joins to postgres_fdw tables.  The remote servers are this one, reached through its socket.
SELECT bf_prefilter_joins(false) \gset
CREATE EXTENSION postgres_fdw;
CREATE SCHEMA remote;
CREATE TABLE shard0 AS SELECT * FROM fact WHERE amount <= 2500000;
CREATE TABLE shard1 AS SELECT * FROM fact WHERE amount > 2500000;
CREATE TABLE matched AS SELECT (1 + k % 1000000) * 100 AS k, amount FROM shard0;
CREATE INDEX ON shard0 (amount);
ALTER TABLE dim ADD PRIMARY KEY (k);
VACUUM (FREEZE, ANALYZE) shard0, shard1, matched;

CREATE TABLE remote.sharded (LIKE fact) PARTITION BY RANGE (amount);
SELECT format($$CREATE SERVER server%1$s FOREIGN DATA WRAPPER postgres_fdw
                OPTIONS (host %2$L, dbname %3$L, extensions 'bloomfilter', fetch_size '10000', async_capable 'on');
                CREATE USER MAPPING FOR CURRENT_USER SERVER server%1$s;
                CREATE FOREIGN TABLE remote.shard%1$s PARTITION OF remote.sharded FOR VALUES FROM (%4$s) TO (%4$s + 2500000)
                SERVER server%1$s OPTIONS (schema_name 'public')$$, n, :'HOST', :'DBNAME', 1 + n * 2500000)
FROM generate_series(0, 1) n \gexec
IMPORT FOREIGN SCHEMA public LIMIT TO (fact, matched) FROM SERVER server0 INTO remote;
ANALYZE remote.fact, remote.matched, remote.sharded;
SET search_path = remote, public;

CALL compare('The join with fact behind postgres_fdw, times faster', '>= 8', automatic(query('join')), query('join'));
CALL compare('The same by hand', '>= 8', query('prefiltered join'), query('join'));
\set sharded 'SELECT count(*), sum(amount) FROM sharded JOIN dim USING (k)'
CALL compare('Over two shards', '>= 6', automatic(:'sharded'), :'sharded');

\set all_match 'SELECT count(*), sum(amount) FROM matched JOIN dim USING (k)'
CALL compare('An unrestricted source that every row matches, against off', '<= 1.05', automatic(:'all_match'), :'all_match');
SELECT repeat('SELECT * FROM shard0 JOIN dim USING (k) WHERE amount = 42;', 300) AS look_ups \gset
CALL compare('A look-up of one remote row, against off', '<= 1.05', automatic(:'look_ups'), :'look_ups');

ALTER TABLE public.dim DROP CONSTRAINT dim_pkey;
DROP TABLE public.shard0, public.shard1, public.matched;
