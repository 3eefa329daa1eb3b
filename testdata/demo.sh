#!/bin/sh
# Runs five typical jobs on copies of the tables beside this script: demo.sh SWIVEL FOLDER
set -eu
PATH=$(cd "$(dirname "$1")" && pwd):$PATH
mkdir -p "$2"
cp "$(dirname "$0")"/*.csv "$2"
cd "$2"

job() {
	printf '\n# %s\n' "$1"
	shift
	for command; do
		printf '$ %s\n' "$command"
		sh -c "$command"
	done
}

job 'Lists to rows, and unique visitors per page, in one pass' 'cat visits.csv' \
	"swivel explode visits.csv --names email,page -c page --sep ';' -o rows.csv then distinct -c email --by page -o counts.csv" \
	'cat rows.csv' 'cat counts.csv'
job 'Test data for that job' \
	'swivel gen visits --rows 1000000 --write-header=false -o visits.csv' 'head -n 3 visits.csv'
job 'Quarters to columns' 'cat sales.csv' \
	"swivel pivot sales.csv --by year --on quarter --agg 'sum(sales)' --in Q1=q1_sales,Q2=q2_sales,Q3=q3_sales,Q4=q4_sales"
job 'One row to three' 'cat t.csv' 'swivel unpivot t.csv -c Col1:Col3 --value-col Col --no-name-col'
job 'One table to two, by key' 'cat people.csv' \
	"swivel split people.csv --key ID --to names.csv=Name --to 'phones.csv=Phone No'" 'cat names.csv' 'cat phones.csv'
