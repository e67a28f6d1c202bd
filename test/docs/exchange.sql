-- The tables that docs/exchange.md takes for granted.
CREATE TABLE users (id, name) AS VALUES (1, 'alice'), (2, 'bob'), (3, 'carol');

-- A stand-in for a Parquet file: two filters of 47 bytes amid other data, and a row group with none.
SELECT lo_from_bytea(0, 'PAR1' || string_agg(filter, '' ORDER BY id) || 'footer') AS file
FROM (SELECT id, bf_export(bf_agg(id, 1, 0.01, 'parquet')) AS filter FROM users WHERE id < 3 GROUP BY id) filters \gset
SELECT lo_export(:file, 'users.parquet') AS written \gset
CREATE TABLE footer (path, row_group, bloom_filter_offset, bloom_filter_length) AS
VALUES ('users.parquet', 0, 4, 47), ('users.parquet', 1, 51, NULL), ('users.parquet', 2, NULL, NULL);

-- Filters from files that PyArrow 25.0.0 wrote.
CREATE TABLE filters AS SELECT
    -- DECIMAL(4,2) as INT32: 2.00, -1.25
    bf_import('\x15401c1c00001c1c00001c1c0000000000014040008000020010000008000100080040004000200800000400200080',
              'parquet', 'int4') AS price,
    -- DECIMAL(18,2) as INT64: the same
    bf_import('\x15401c1c00001c1c00001c1c0000000040400000040001040020000202000020800000010000100000200800081000',
              'parquet', 'int8') AS total,
    -- DECIMAL(4,2) as 2 bytes: the same
    bf_import('\x15401c1c00001c1c00001c1c0000000001008040080000000008000080000404100000800004000040040010002000',
              'parquet', 'bytea') AS small,
    -- DECIMAL(38,2) as 16 bytes: 2.00, -123456789012345678901234567890.25
    bf_import('\x15401c1c00001c1c00001c1c0000000200000101100000110000000800008000004010000020200080000800080080',
              'parquet', 'bytea') AS large,
    -- TIME(MILLIS): 12:30:00.25
    bf_import('\x15401c1c00001c1c00001c1c0000000000004040000000020000000200000000000080000000100008000000000200',
              'parquet', 'int4') AS time_ms,
    -- TIME(MICROS): the same
    bf_import('\x15401c1c00001c1c00001c1c0000002000000002000000000000010080000000000400000000400000020000000010',
              'parquet', 'int8') AS time_us,
    -- TIMESTAMP(MICROS): 2024-02-29 12:30:00.000001, 1969-07-20 20:17
    bf_import('\x15401c1c00001c1c00001c1c0000000300000010020000004040008008000008000008000020020012000001000040',
              'parquet', 'int8') AS stamp_us,
    -- TIMESTAMP(NANOS) in UTC: the first of those
    bf_import('\x15401c1c00001c1c00001c1c0000000400000000800000000200004000000000000001000000100000010000080000',
              'parquet', 'int8') AS stamp_ns,
    -- UINT64: 5, 18446744073709551615
    bf_import('\x15401c1c00001c1c00001c1c0000000080000200080000200100000000001810010000044000004000100000004040',
              'parquet', 'int8') AS counter;
