# shellcheck shell=bash
# Read a user's file of keys, one a line.

# read_keys NAME: from standard input to the file "keys", escaped for COPY so that each arrives
# as it is.  A byte order mark, carriage returns and blank lines are not part of any key.
read_keys() {
	local line

	LC_ALL=C sed -e '1s/^\xef\xbb\xbf//' -e 's/\r$//' -e 's/\r/\n/g' >lines
	line=$(tr '\0' '\377' <lines | LC_ALL=C.UTF-8 grep -m 1 -naxv '.*' | cut -d : -f 1) || true
	[[ -z $line ]] ||
		fail "$1 is not UTF-8 text (see line $line); convert it, for example with iconv"

	LC_ALL=C sed -e '/^[[:blank:]]*$/d' -e 's/\\/\\\\/g' -e 's/\t/\\t/g' lines >keys
	[[ -s keys ]] || fail "$1 has no keys"
}

load_keys() {
	run_psql -c 'CREATE TABLE keys (key text)' -c 'COPY keys FROM STDIN' <keys
}
