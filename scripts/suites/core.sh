# shellcheck shell=bash disable=SC2154
# Suites of scripts/test that need only the core.

sanitizers=('-fsanitize=address,undefined,float-cast-overflow' -fno-sanitize-recover=all)

# compile_with_core PROGRAM COMPILER ARGUMENT...: adds the core, with its assertions, and the readers.
compile_with_core() {
	"${@:2}" -g -Wall -Werror -ffp-contract=off -DUSE_ASSERT_CHECKING -I"$project/src" \
		"$project"/src/core/*/*.c "$project"/test/readers/*.c -lm -o "$1"
}

suite_core() {
	compile_with_core core gcc -O1 "${sanitizers[@]}" "$project"/test/core/*.c
	./core
}

check_machine() {
	compile_with_core "$1" "$1-linux-gnu-gcc" -O2 -static "$project"/test/core/*.c
	quietly "qemu-$1" "./$1"
	echo "ok - $1"
}

suite_cross() {
	[[ $(uname -m) == x86_64 ]] || fail "cross-compiling is set up for x86-64 hosts"
	need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
		gcc-s390x-linux-gnu libc6-dev-s390x-cross
	side_by_side check_machine aarch64 s390x
}

# Without FUZZ_SECONDS, a short run that is the same each time.
fuzz_reader() {
	local length=(-seed=1 -runs=20000) log=fuzz-$1.txt

	[[ -z ${FUZZ_SECONDS:-} ]] || length=(-max_total_time="$FUZZ_SECONDS")
	mkdir "corpus-$1"
	READER=$1 ./fuzz "corpus-$1" -max_len=2048 -timeout=30 "${length[@]}" 2>"$log" || {
		tail -n 60 "$log"
		echo "not ok - $1"
		return 1
	}
	echo "ok - $1: $(tail -n 1 "$log")"
}

suite_fuzz() {
	local readers

	need_packages clang libclang-rt-dev
	compile_with_core fuzz clang -O1 "${sanitizers[@]}" -fsanitize=fuzzer \
		"$project"/test/{core/support.c,fuzz/fuzz.c}
	./fuzz >readers
	mapfile -t readers <readers
	((${#readers[@]} > 0))
	side_by_side fuzz_reader "${readers[@]}"
}
