"""The reader of docs/clients.md gives the server's answers, or refuses."""
import random
import struct
import unittest
from collections.abc import Sequence
from uuid import UUID

import psycopg
from xxhash import xxh3_64_intdigest

from reader import Filter

HASHES = [*range(1, 9), 10, 12, 14, 15, 18, 21, 24, 28, 30, 35, 36, 42, 49, 56, 63, 70]
SECRET = bytes(range(240, 256))
ADDED = 1500

# The first ADDED keys of each type are added.  The texts reach each of XXH3's ranges of length.
rng = random.Random(1)
KEYS: dict[str, Sequence[int | str | bytes | UUID]] = {
    "int8": [0, -1, 2**63 - 1, -2**63]
    + [rng.getrandbits(64) - 2**63 >> i % 48 for i in range(4000)],
    "text": ["", "a  ", " b", "c\t", "d\n", "e\xa0"]
    + ["".join(rng.choices("ab é€😀", k=i % 150)) + str(i) for i in range(4000)]
    + [" ", "a", "b", "c", "d", "e"],
    "bytea": [b"", b"a ", b"b\0"]
    + [rng.randbytes(2 + i % 300) for i in range(2500)]
    + [b" ", b"a", b"b"],
    "uuid": [UUID(int=0), UUID(int=2**128 - 1)]
    + [UUID(int=rng.getrandbits(128)) for _ in range(2500)],
}


def sealed(body):
    return body + struct.pack("<Q", xxh3_64_intdigest(body))


def forged(data, offset, layout, value):
    """The filter with one field changed, and the checksum to match."""
    body = bytearray(data[:-8])
    struct.pack_into(layout, body, offset, value)
    return sealed(bytes(body))


class ReaderTest(unittest.TestCase):
    def setUp(self):
        self.db = psycopg.connect()
        self.addCleanup(self.db.close)

    def value(self, expression, *parameters):
        [(result,)] = self.db.execute(f"SELECT {expression}", parameters)
        return result

    def check_answers(self, data, key_type):
        keys, local = KEYS[key_type], Filter(data)
        ours = [key in local for key in keys]
        theirs = self.value(f"bf_contains_each(%s::bloomfilter, %s::{key_type}[])", data, keys)
        self.assertEqual([key for key, a, b in zip(keys, ours, theirs) if a != b], [])
        self.assertTrue(all(ours[:ADDED]))
        self.assertFalse(all(ours))

    def check_shape(self, create, key_types=("int8", "text")):
        for key_type in key_types:
            keys = KEYS[key_type]
            with self.subTest(create=create, key_type=key_type):
                data = self.value(f"bf_add_all({create}, %s::{key_type}[])::bytea", keys[:ADDED])
                self.check_answers(data, key_type)

    def test_rates(self):
        for rate in 0.5, 0.01, 1e-4, 1e-9, 1e-15:
            self.check_shape(f"bf_create({ADDED}, {rate})", KEYS)

    def test_every_number_of_hashes(self):
        # These are crowded, so that the false positives must agree too.
        for k in HASHES:
            self.check_shape(f"bf_create_exact({512 * (k + 2)}, {k}, 'blocked')")

    def test_growth(self):
        for rate, growth in (0.1, 2), (1e-9, 3), (0.01, 16):
            self.check_shape(f"bf_create(10, {rate}, growth => {growth})")

    def test_snapshots(self):
        for capacity, rate, growth, secret in [
                (5000, 0.1, 0, bytes(16)), (5000, 1e-9, 0, None), (500, 0.01, 2, SECRET)]:
            for key_type, keys in KEYS.items():
                with self.subTest(capacity=capacity, rate=rate, key_type=key_type):
                    self.value("bf_table_create('t', %s, %s, %s)", capacity, rate, growth)
                    self.value("bf_table_set_secret('t', %s)", secret)
                    self.value(f"bf_table_add_all('t', %s::{key_type}[])", keys[:ADDED])
                    data = self.value("bf_table_snapshot('t')::bytea")
                    self.db.rollback()
                    layers = Filter(data).layers
                    self.assertEqual(len(layers) > 1, growth > 0)
                    self.assertGreater(layers[-1][1], 1, "segments")
                    self.check_answers(data, key_type)

    def test_no_keys(self):
        for expression in "bf_create(10)", "bf_union_agg(NULL)":
            local = Filter(self.value(f"{expression}::bytea"))
            self.assertEqual([keys[0] in local for keys in KEYS.values()], [False] * len(KEYS))

    def test_other_keys_are_refused(self):
        texts = Filter(self.value("bf_agg('1'::text)::bytea"))
        numbers = Filter(self.value("bf_agg(1.00)::bytea"))
        self.assertTrue("1" in texts and 1 in numbers)
        for not_text, not_integer in (1, "1"), (b"1", 1.0), (None, True):
            self.assertRaises(TypeError, texts.__contains__, not_text)
            self.assertRaises(TypeError, numbers.__contains__, not_integer)
        self.assertRaises(OverflowError, numbers.__contains__, 2**63)

    def test_a_uuid_is_not_its_text_or_bytes(self):
        key = UUID(int=1)
        uuids = Filter(self.value("bf_agg(%s::uuid)::bytea", key))
        binaries = Filter(self.value("bf_agg(%s::bytea)::bytea", key.bytes))
        for local, other in (uuids, str(key)), (uuids, key.bytes), (binaries, key), (binaries, "a"):
            self.assertRaises(TypeError, local.__contains__, other)

    def test_other_values_are_refused(self):
        schemes = "go", "subms", "redis", "parquet", "counting", "cuckoo"
        for expression in [
                *(f"bf_add(bf_create(10, 0.01, '{scheme}'), 'a')" for scheme in schemes),
                "bf_agg(1::float8)", "bf_agg(ROW(1))", "bf_agg(true)",
                "bf_cms_agg(1)", "bf_topk_agg(1, 1)", "bf_cms_merge_agg(NULL)"]:
            with self.subTest(expression):
                self.assertRaises(ValueError, Filter, self.value(f"{expression}::bytea"))

    def test_damage_is_refused(self):
        data = self.value("bf_add(bf_create(100), 1)::bytea")
        damaged = [data[:n] for n in range(len(data))]
        damaged += [data[:n] + bytes([data[n] ^ 1]) + data[n + 1:] for n in range(len(data))]

        # With a right checksum: the length, version, layers, bits, segments and hashes.
        damaged += [sealed(data[:n]) for n in range(len(data) - 8)] + [sealed(data)]
        damaged += [forged(data, 4, "B", version) for version in (0, 2, 3, 4)]
        damaged += [forged(data, 36, "<I", layers) for layers in (0, 2, 3, 2**32 - 1)]
        damaged += [forged(data, 48, "<Q", bits) for bits in (0, 8, 512, 2**63)]
        damaged += [forged(data, 56, "<Q", segments) for segments in (0, 7, 2**63)]
        damaged += [forged(data, 96, "<I", k) for k in range(100) if k not in HASHES]
        for bad in damaged:
            self.assertRaises(ValueError, Filter, bad)

    def test_a_damaged_secret_is_refused(self):
        self.value("bf_table_create('t', 10)")
        data = self.value("bf_table_snapshot('t')::bytea")
        self.db.rollback()
        self.assertFalse(1 in Filter(data))
        for offset in range(48, 72):
            self.assertRaises(ValueError, Filter, forged(data, offset, "B", data[offset] ^ 1))


if __name__ == "__main__":
    unittest.main()
