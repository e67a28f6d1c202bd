# shellcheck shell=bash
# The programs that the manual shows, for the tests to run and the linters to read.

# extract_programs PAGE DIRECTORY: each Python or Java block, as the file that its first line names.
extract_programs() {
	mkdir -p "$2"
	awk -v directory="$2" '
		/^```(python|java)$/ {
			getline
			if (!/^(#|\/\/) [A-Za-z_]+\.(py|java)$/) {
				print FILENAME ":" FNR ": a program must start with its name" >"/dev/stderr"
				exit 1
			}
			file = directory "/" $2
		}
		/^```$/ { file = "" }
		file { print >file }' "$1"
}
