# shellcheck shell=bash disable=SC2154
# Run shell functions in processes of their own.
#
# Within a condition, "set -e" has no effect on a function or on anything that it calls, so a
# failing step would go unnoticed.  Never call these within one.

# run_apart COMMAND...: in a subshell that stops at its first failure.  Sets status.
run_apart() {
	set +e
	(
		set -e
		"$@"
	)
	status=$?
	set -e
}

# run_job FUNCTION ARGUMENT: shows the output in one piece, and counts a success in FUNCTION.done.
run_job() {
	local log=$sandbox/$1-$2.out status

	# A background job would otherwise ignore Control-C.
	trap 'exit 130' INT
	run_apart "$@" >"$log" 2>&1
	cat "$log"
	((status != 0)) || echo "$2" >>"$sandbox/$1.done"
}

# side_by_side FUNCTION ARGUMENT...: call it with each argument, one call for each processor at a
# time.  Fails if any call does.
side_by_side() {
	local argument

	# A lone call can show its output as it goes.
	if (($# == 2)); then
		"$@"
		return
	fi

	: >"$sandbox/$1.done"
	for argument in "${@:2}"; do
		while (($(jobs -rp | wc -l) >= $(nproc))); do
			wait -n || true
		done
		run_job "$1" "$argument" &
	done
	wait
	(($(wc -l <"$sandbox/$1.done") == $# - 1))
}
