-- Keys as Guava's unencodedCharsFunnel and Spark's join filters encode them.

-- UTF-16, little-endian
CREATE FUNCTION pg_temp.utf16(key text) RETURNS bytea IMMUTABLE STRICT
RETURN (SELECT coalesce(string_agg(set_byte(set_byte('\x0000', 0, unit & 255), 1, unit >> 8), '' ORDER BY i, unit), '')
        FROM string_to_table(key, NULL) WITH ORDINALITY k (letter, i), ascii(letter) code,
             unnest(CASE WHEN code < 65536 THEN ARRAY[code]
                         ELSE ARRAY[55232 + (code >> 10), 56320 + (code & 1023)] END) unit);

-- Unsigned 64-bit arithmetic, on numeric because int8 does not wrap
CREATE FUNCTION pg_temp.wrap(x numeric) RETURNS numeric
RETURN (x % 18446744073709551616 + 18446744073709551616) % 18446744073709551616;
CREATE FUNCTION pg_temp.signed(x numeric) RETURNS int8
RETURN pg_temp.wrap(x + 9223372036854775808) - 9223372036854775808;
CREATE FUNCTION pg_temp.xor(x numeric, y numeric) RETURNS numeric
RETURN pg_temp.wrap(pg_temp.signed(x) # pg_temp.signed(y));
CREATE FUNCTION pg_temp.rotate(x numeric, bits int) RETURNS numeric
RETURN trunc(pg_temp.wrap(x * 2.0 ^ bits) + div(pg_temp.wrap(x), 2.0 ^ (64 - bits)));
CREATE FUNCTION pg_temp.little_endian(data bytea, start int, size int) RETURNS numeric
RETURN (SELECT trunc(sum(get_byte(data, start + i) * 256.0 ^ i)) FROM generate_series(0, size - 1) i);

-- Spark's xxhash64() of a binary: XXH64 with a seed of 42
CREATE FUNCTION pg_temp.xxhash64(data bytea) RETURNS int8 LANGUAGE plpgsql AS $$
DECLARE
    p1 CONSTANT numeric := 11400714785074694791;
    p2 CONSTANT numeric := 14029467366897019727;
    p3 CONSTANT numeric := 1609587929392839161;
    p4 CONSTANT numeric := 9650029242287828579;
    p5 CONSTANT numeric := 2870177450012600261;
    lanes numeric[] := ARRAY[42 + p1 + p2, 42 + p2, 42, 42 - p1];
    h numeric := 42 + p5;
    done int := 0;
BEGIN
    WHILE length(data) - done >= 32 LOOP
        FOR i IN 1..4 LOOP
            lanes[i] := pg_temp.rotate(lanes[i] + pg_temp.little_endian(data, done, 8) * p2, 31) * p1;
            done := done + 8;
        END LOOP;
    END LOOP;
    IF done > 0 THEN
        h := (SELECT sum(pg_temp.rotate(lane, bits)) FROM unnest(lanes, ARRAY[1, 7, 12, 18]) l (lane, bits));
        FOR i IN 1..4 LOOP
            h := pg_temp.xor(h, pg_temp.rotate(lanes[i] * p2, 31) * p1) * p1 + p4;
        END LOOP;
    END IF;

    h := h + length(data);
    WHILE length(data) - done >= 8 LOOP
        h := pg_temp.xor(h, pg_temp.rotate(pg_temp.little_endian(data, done, 8) * p2, 31) * p1);
        h := pg_temp.rotate(h, 27) * p1 + p4;
        done := done + 8;
    END LOOP;
    IF length(data) - done >= 4 THEN
        h := pg_temp.rotate(pg_temp.xor(h, pg_temp.little_endian(data, done, 4) * p1), 23) * p2 + p3;
        done := done + 4;
    END IF;
    FOR i IN done..length(data) - 1 LOOP
        h := pg_temp.rotate(pg_temp.xor(h, get_byte(data, i) * p5), 11) * p1;
    END LOOP;

    h := pg_temp.xor(h, div(pg_temp.wrap(h), 2.0 ^ 33)) * p2;
    h := pg_temp.xor(h, div(pg_temp.wrap(h), 2.0 ^ 29)) * p3;
    RETURN pg_temp.signed(pg_temp.xor(h, div(pg_temp.wrap(h), 2.0 ^ 32)));
END $$;

-- The same of a long, which is hashed as its little-endian bytes
CREATE FUNCTION pg_temp.xxhash64(key int8) RETURNS int8
RETURN pg_temp.xxhash64((SELECT string_agg(substr(int8send(key), i, 1), '' ORDER BY i DESC) FROM generate_series(1, 8) i));
