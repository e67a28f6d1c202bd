# shellcheck shell=bash disable=SC2154
# Suites of scripts/test that need only the core.  They run beside the others, so none may start a server.

core_flags=(-g -Wall -Werror -ffp-contract=off -Isrc)
sanitizers=('-fsanitize=address,undefined,float-cast-overflow' -fno-sanitize-recover=all)

suite_core() {
	gcc -O1 "${core_flags[@]}" "${sanitizers[@]}" src/core/*/*.c test/{core,readers}/*.c -lm -o "$sandbox/core"
	"$sandbox/core"
}

check_machine() {
	"$1-linux-gnu-gcc" -O2 -static "${core_flags[@]}" src/core/*/*.c test/{core,readers}/*.c -lm -o "$sandbox/$1"
	quietly "qemu-$1" "$sandbox/$1"
	echo "ok - $1"
}

suite_cross() {
	[[ $(uname -m) == x86_64 ]] || skip "cross-compiling is set up for x86-64 hosts"
	need_packages qemu-user gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
		gcc-s390x-linux-gnu libc6-dev-s390x-cross
	side_by_side check_machine aarch64 s390x
}

# Without FUZZ_SECONDS, a short run that is the same each time.
fuzz_reader() {
	local length=(-seed=1 -runs=20000) log=$sandbox/fuzz-$1.log

	[[ -z ${FUZZ_SECONDS:-} ]] || length=(-max_total_time="$FUZZ_SECONDS")
	mkdir "$sandbox/corpus-$1"
	READER=$1 "$sandbox/fuzz" "$sandbox/corpus-$1" -max_len=2048 -timeout=30 "${length[@]}" \
		-artifact_prefix="$sandbox/" 2>"$log" || {
		tail -n 60 "$log"
		echo "not ok - $1"
		return 1
	}
	echo "ok - $1: $(tail -n 1 "$log")"
}

suite_fuzz() {
	need_packages clang libclang-rt-dev
	clang -O1 "${core_flags[@]}" "${sanitizers[@]}" -fsanitize=fuzzer src/core/*/*.c \
		test/core/support.c test/readers/*.c test/fuzz/fuzz.c -lm -o "$sandbox/fuzz"
	export sandbox
	export -f fuzz_reader
	# shellcheck disable=SC2016
	"$sandbox/fuzz" | xargs -n 1 -P "$(nproc)" bash -c 'fuzz_reader "$0"'
}
