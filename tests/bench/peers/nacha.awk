# jobs/nacha.xml by hand. It keeps all the rows in memory, and checks only the routing numbers.
function digit(place) { return substr($3, place, 1) }
BEGIN { FS = "," }
NR == 1 { next }
{
    if (!($3 in is_sound))
        is_sound[$3] = (3 * (digit(1) + digit(4) + digit(7)) + 7 * (digit(2) + digit(5) + digit(8)) + digit(3) + digit(6) + digit(9)) % 10 == 0
    if (!is_sound[$3]) exit failed = 1
    if (!($7 in batch_of)) payday[batch_of[$7] = ++batches] = $7
    batch = batch_of[$7]
    cents = int($6 * 100 + 0.5)
    sum[batch] += cents
    hash[batch] += substr($3, 1, 8)
    if (count[batch]++) after[last[batch]] = NR; else first[batch] = NR
    last[batch] = NR
    entry[NR] = sprintf("6%s%s%-17s%010d%-15s%-22.22s", $5, $3, $4, cents, $1, $2)
}
END {
    if (failed) exit 1
    printf "101 12345678010000000012703010900A094101%-23s%-31s\n", "EXAMPLE BANK", "EXAMPLE TOOLS"
    line = 1
    for (batch = 1; batch <= batches; batch++) {
        day = substr(payday[batch], 3); gsub(/-/, "", day)
        printf "%-40s%-29s%-9s112345678%07d\n", "5220EXAMPLE TOOLS", "1000000001PPDPAYROLL", day, batch
        line++
        for (row = first[batch]; row; row = after[row]) printf "%s  012345678%07d\n", entry[row], ++line
        printf "8220%06d%010.0f%012d%012.0f%-35s12345678%07d\n", count[batch], hash[batch] % 1e10, 0, sum[batch], "1000000001", batch
        line++
        total += sum[batch]; hashes += hash[batch]
    }
    line++
    printf "9%06d%06d%08d%010.0f%012d%012.0f%39s\n", batches, int((line + 9) / 10), NR - 1, hashes % 1e10, 0, total, ""
    filler = sprintf("%94s", ""); gsub(/ /, "9", filler)
    for (; line % 10; line++) print filler
}
