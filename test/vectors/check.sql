-- Check the filters that other systems made, one JSON object a line in the file :vectors.
CREATE TEMP TABLE vectors (v jsonb);
\set copy '\\copy vectors FROM ' :'vectors' ' (FORMAT csv, QUOTE E''\\x01'', DELIMITER E''\\x02'')'
:copy

-- Some filters hold an encoding of each key, which is for the caller to make.
\ir encodings.sql
CREATE FUNCTION pg_temp.encoded(v jsonb, field text) RETURNS jsonb
RETURN (SELECT jsonb_agg(CASE WHEN v ->> 'prehash' IS NULL THEN pg_temp.utf16(key)::text
                              WHEN v ->> 'key_type' = 'int8' THEN pg_temp.xxhash64(key::int8)::text
                              ELSE pg_temp.xxhash64(convert_to(key, 'UTF8'))::text END ORDER BY n)
        FROM jsonb_array_elements_text(v -> field) WITH ORDINALITY k (key, n));
UPDATE vectors
SET v = v || jsonb_build_object('keys', pg_temp.encoded(v, 'keys'), 'probes', pg_temp.encoded(v, 'probes'),
                                'key_type', CASE WHEN v ->> 'prehash' IS NULL THEN 'bytea' ELSE 'int8' END)
WHERE v ->> 'funnel' = 'unencodedCharsFunnel' OR v ->> 'prehash' = 'xxhash64';

-- The names of the checks that a vector fails.  The key argument only gives the type.
CREATE FUNCTION pg_temp.failures(v jsonb, key anyelement) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    scheme text := v ->> 'scheme';
    data bytea := decode(coalesce(v ->> 'hex', (SELECT string_agg(c ->> 'hex', '')
                                                 FROM jsonb_array_elements(v -> 'chunks') c)), 'hex');
    imported bloomfilter := bf_import(data, scheme, pg_typeof(key));
    built bloomfilter;
    is_ordinary bool := v -> 'import_only' IS NULL;
    item record;
BEGIN
    built := CASE WHEN NOT is_ordinary THEN bf_clear(imported)
        WHEN v ->> 'capacity' IS NULL THEN bf_create_exact((v ->> 'bits')::int8, (v ->> 'hashes')::int, scheme)
        ELSE bf_create((v ->> 'capacity')::float8, coalesce((v ->> 'fpp')::float8, 0.01), scheme,
                       coalesce((v ->> 'growth')::int, 0)) END;

    -- These are sized as usual, but only come by import.
    IF v ->> 'strategy' = '0' OR v ->> 'version' = '2' THEN
        RETURN QUERY SELECT 'sizing' FROM bf_info(built) info
                     WHERE (info.bits, info.hashes) <> ((v ->> 'bits')::int8, (v ->> 'hashes')::int);
        built := bf_clear(imported);
    END IF;

    FOR item IN SELECT * FROM jsonb_array_elements_text(v -> 'keys') WITH ORDINALITY k (key, n) LOOP
        key := item.key;
        RETURN QUERY SELECT 'finds ' || item.key WHERE NOT imported @> key;
        RETURN QUERY SELECT 'adds ' || item.key
                     WHERE is_ordinary AND built @> key = (v -> 'added' ->> item.n::int - 1)::bool;
        built := bf_add(built, key);
    END LOOP;

    -- A zero or NaN may rightly be found where the producer, which compares bits, did not.
    FOR item IN SELECT * FROM jsonb_array_elements_text(v -> 'probes') WITH ORDINALITY k (key, n) LOOP
        key := item.key;
        RETURN QUERY SELECT 'answers ' || item.key
                     WHERE imported @> key <> (v -> 'answers' ->> item.n::int - 1)::bool
                       AND NOT (v ->> 'key_type' = 'float8' AND key::text IN ('0', '-0', 'NaN')
                                AND imported @> key);
    END LOOP;

    FOR item IN SELECT * FROM jsonb_array_elements_text(v -> 'rejected') k (key) LOOP
        key := item.key;
        BEGIN
            PERFORM bf_add(imported, key);
            RETURN NEXT 'rejects ' || item.key;
        EXCEPTION WHEN program_limit_exceeded THEN
        END;
    END LOOP;

    -- A check is NULL where the vector lacks the field.
    RETURN QUERY SELECT name FROM bf_info(imported) info, LATERAL (VALUES
        ('bits', info.bits = (v ->> 'bits')::int8),
        ('hashes', info.hashes = (v ->> 'hashes')::int),
        ('links', info.layers = jsonb_array_length(v -> 'links')),
        ('count', info.estimated_count = CASE WHEN v -> 'approx_count' = 'null' AND info.scheme <> 'parquet'
                                         THEN 'Infinity' ELSE (v ->> 'approx_count')::float8 END),
        ('rate', abs(info.estimated_fpp - (v ->> 'estimated_fpp')::float8) <= 1e-12 * info.estimated_fpp),
        ('import then export', bf_export(imported) = data OR (info.scheme = 'go' AND NOT is_ordinary)),
        ('build', bf_export(built) = data OR (info.scheme = 'go' AND NOT is_ordinary)),
        ('import JSON', bf_import_json((v ->> 'json')::json) = imported),
        ('export JSON', CASE WHEN v ->> 'scheme' = 'go' AND is_ordinary
                        THEN bf_export_json(built)::text = v ->> 'json' END),
        ('chunks', CASE v ->> 'scheme' WHEN 'redis' THEN v -> 'chunks' = (
            SELECT jsonb_agg(jsonb_build_object('iter', iter, 'hex', encode(chunk, 'hex')))
            FROM bf_export_chunks(built)) END),
        ('text form', imported::text::bloomfilter = imported)
    ) checks (name, passed) WHERE NOT passed;
END $$;

-- The same for a cuckoo filter, which is rebuilt from the commands that Redis was given.
CREATE FUNCTION pg_temp.cuckoo_failures(v jsonb, key anyelement) RETURNS SETOF text LANGUAGE plpgsql AS $$
DECLARE
    data bytea := decode((SELECT string_agg(c ->> 'hex', '') FROM jsonb_array_elements(v -> 'chunks') c), 'hex');
    imported bloomfilter;
    built bloomfilter;
    answer text;
    item record;
BEGIN
    -- Redis loads a growth that is not a power of two, and then loses keys.
    BEGIN
        imported := bf_import(data, 'cuckoo');
    EXCEPTION WHEN invalid_binary_representation THEN
        RETURN QUERY SELECT 'import' WHERE v -> 'import_only' IS NULL OR v -> 'lost' = '[]';
        RETURN;
    END;

    FOR item IN SELECT * FROM jsonb_array_elements_text(v -> 'keys') WITH ORDINALITY k (key, n) LOOP
        key := item.key;
        RETURN QUERY SELECT 'counts ' || item.key
                     WHERE NOT imported @> key OR bf_count(imported, key) <> (v -> 'counts' ->> item.n::int - 1)::int8;
    END LOOP;
    FOR item IN SELECT * FROM jsonb_array_elements_text((v -> 'probes') || (v -> 'lost')) WITH ORDINALITY k (key, n) LOOP
        key := item.key;
        RETURN QUERY SELECT 'answers ' || item.key
                     WHERE imported @> key <> coalesce((v -> 'answers' ->> item.n::int - 1)::bool, false);
    END LOOP;

    -- CF.COMPACT has no counterpart here.
    IF v -> 'import_only' IS NULL AND NOT v -> 'ops' @> '[["compact"]]' THEN
        built := bf_create_cuckoo((v ->> 'capacity')::float8, (v ->> 'bucket_size')::int,
                                  (v ->> 'max_iterations')::int, (v ->> 'growth')::int);
        FOR item IN SELECT op ->> 0 AS command, op ->> 1 AS key, op ->> 2 AS answer FROM jsonb_array_elements(v -> 'ops') op LOOP
            key := item.key;
            BEGIN
                answer := CASE item.command WHEN 'add' THEN true WHEN 'del' THEN built @> key ELSE NOT built @> key END::int;
                built := CASE WHEN item.command = 'del' THEN bf_remove(built, key)
                              WHEN answer = '1' THEN bf_add(built, key) ELSE built END;

                -- At the limit, Redis refuses CF.ADDNX even for a key that it has.
                IF item.answer = 'limit' THEN PERFORM bf_add(built, key); END IF;
            EXCEPTION WHEN program_limit_exceeded THEN
                answer := CASE WHEN SQLERRM ~ 'full' THEN 'full' ELSE 'limit' END;
            END;
            RETURN QUERY SELECT item.command || ' ' || item.key WHERE answer <> item.answer;
        END LOOP;
    END IF;

    RETURN QUERY SELECT name FROM bf_info(imported) info, LATERAL (VALUES
        ('layers', info.layers = (v ->> 'sub_filters')::int),
        ('count', info.estimated_count = (v ->> 'approx_count')::float8),
        ('import then export', bf_export(imported) = data),
        ('build', bf_export(built) = data),
        ('chunks', v -> 'chunks' = (SELECT jsonb_agg(jsonb_build_object('iter', iter, 'hex', encode(chunk, 'hex')))
                                    FROM bf_export_chunks(coalesce(built, imported)))),
        ('text form', imported::text::bloomfilter = imported AND built::text::bloomfilter = built)
    ) checks (name, passed) WHERE NOT passed;
END $$;

CREATE TEMP TABLE results AS
SELECT v ->> 'scheme' AS scheme, v ->> 'name' AS name, CASE v ->> 'key_type'
    WHEN 'text' THEN ARRAY(SELECT pg_temp.failures(v, NULL::text))
    WHEN 'bytea' THEN ARRAY(SELECT pg_temp.failures(v, NULL::bytea))
    WHEN 'int4' THEN ARRAY(SELECT pg_temp.failures(v, NULL::int4))
    WHEN 'int8' THEN ARRAY(SELECT pg_temp.failures(v, NULL::int8))
    WHEN 'uuid' THEN ARRAY(SELECT pg_temp.failures(v, NULL::uuid))
    WHEN 'float8' THEN ARRAY(SELECT pg_temp.failures(v, NULL::float8))
    ELSE '{key type}' END AS failures
FROM vectors WHERE v ->> 'scheme' <> 'cuckoo'
UNION ALL
SELECT v ->> 'scheme', v ->> 'name', CASE v ->> 'key_type'
    WHEN 'text' THEN ARRAY(SELECT pg_temp.cuckoo_failures(v, NULL::text))
    WHEN 'bytea' THEN ARRAY(SELECT pg_temp.cuckoo_failures(v, NULL::bytea))
    ELSE '{key type}' END
FROM vectors WHERE v ->> 'scheme' = 'cuckoo';

SELECT scheme, name, 'failed ' || failures[:5]::text AS failures FROM results WHERE failures <> '{}';
SELECT scheme, count(*) AS vectors, bool_and(failures = '{}') AS hold FROM results GROUP BY scheme ORDER BY scheme;
