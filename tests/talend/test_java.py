"""Translated expressions give what Java gives for them."""

import random

import pytest

from harness import need_program, run, write
from talend.items import Item, java

SCHEMA = "s, t, n:int, k:Integer, x:double, m:BigDecimal, d:Date:yyyy-MM-dd HH:mm:ss.SSS"
ROWS = [
    ("Müller & Co ", "10", 7, 3, 2.5, "10.50", "2024-01-31 00:05:09.007"),
    ("it's {$x}", "9", -7, None, -0.25, "-0.125", "2023-12-03 12:00:00.000"),
    (" a1_é ٣\t", "", 1234567, 0, 100.0, "3", "2024-02-29 23:59:59.999"),
]
DATE = 'TalendDate.formatDate("yyyy-MM-dd HH:mm:ss.SSS", {})'.format
EXPRESSIONS = r"""
row1.s + row1.n + row1.k + row1.x + row1.m + null + true + 'c' + 1.50 + "\u00e9\t\101\"'{$s}"
row1.n + 1 + "" + 1 + 2 /* a comment */ + (1 + 2)
row1.n / 2 + row1.x + row1.n % 4 - -row1.n
(double) row1.n / 8 + (int) row1.x + row1.x % 2
row1.k == null ? "none" : row1.k > 0 && row1.n / row1.k == 2 ? "two" : "other"
row1.k != null ? row1.k : row1.x
!(row1.n > 0) == (row1.k == null) || false
row1.t.compareTo("9") < 0
row1.t.compareTo(row1.s) >= 0
"9".equals(row1.t) + "" + row1.s.equalsIgnoreCase("MÜLLER & CO ") + row1.t.isEmpty()
row1.s.trim().toUpperCase() + row1.s.toLowerCase().length() + row1.s.concat(row1.t)
row1.s.substring(2) + row1.s.substring(1, 3) + row1.s.charAt(0) + (row1.s.charAt(0) == 'M')
row1.s.indexOf("l") + "" + row1.s.indexOf(row1.t) + row1.s.contains("&") + row1.s.contains(row1.t)
row1.s.startsWith("it") + "" + row1.s.endsWith(row1.t) + row1.t.endsWith("110")
row1.s.replace("l", "$1") + row1.s.replace(' ', '_')
row1.s.replaceAll("\\W", "") + row1.s.replaceAll("[^\\d\\s]", "") + row1.s.replaceAll("\\w", "-")
row1.s.replaceAll("(.)(l+)", "$2\\$\\\\$1") + row1.t.replaceAll("x*", "-")
row1.t.matches("\\d|x") + "" + row1.s.matches("\\p{L}+ .*")
String.format("%08d|%-6s|%6s|%.2s|%,d|%+d|%%|%s", row1.n, row1.t, "é", row1.s, row1.n, 5, row1.k)
String.format("%.1f|%8.3f|%07.2f|%f|%.2f", row1.x, row1.x, row1.m, row1.x, row1.n / 3.0)
String.valueOf(row1.k) + Integer.toString(row1.n) + Double.parseDouble("1.50")
row1.t.isEmpty() ? 0 : Integer.parseInt("0" + row1.t) + 1
Math.round(row1.x) + " " + Math.round(-row1.x) + Math.abs(row1.n) + Math.max(row1.n, row1.x)
Math.round(row1.n / 3.0 * 100) / 100.0
row1.m.multiply(new BigDecimal("1.10")).add(BigDecimal.ONE).subtract(new BigDecimal(row1.n))
row1.m.setScale(2, java.math.RoundingMode.HALF_UP) + " " + row1.m.negate() + row1.m.signum()
row1.m.divide(new BigDecimal(7), 4, RoundingMode.HALF_UP) + " " + row1.m.intValue()
row1.m.compareTo(BigDecimal.TEN) > 0
TalendDate.formatDate("EEE, d MMM yy h:mm a 'o''clock' 100% DDD", row1.d)
TalendDate.formatDate("EEEE MMMM M H hh SSS", row1.d)
row1.d.after(TalendDate.parseDate("dd/MM/yyyy", "31/01/2024"))
row1.t.equals("10") && row1.d.before(TalendDate.parseDate("d.M.yyyy", "1." + row1.t + ".2024"))
""".strip().splitlines()
EXPRESSIONS += [
    DATE(f'TalendDate.addDate(row1.d, {count}, "{unit}")')
    for unit in ("yyyy", "MM", "dd", "HH")
    for count in ("1", "-row1.n % 20")
]

# Talend's routines of these names are thin wrappers of the same classes.
PROGRAM = """
import java.math.*; import java.text.*; import java.util.*;
public class Oracle {
  static class TalendDate {
    static String formatDate(String p, Date d) { return new SimpleDateFormat(p).format(d); }
    static Date parseDate(String p, String s) throws Exception {
      return new SimpleDateFormat(p).parse(s); }
    static Date addDate(Date d, int n, String unit) {
      Calendar c = Calendar.getInstance(); c.setTime(d);
      c.add(Map.of("yyyy", Calendar.YEAR, "MM", Calendar.MONTH, "dd", Calendar.DATE,
                   "HH", Calendar.HOUR).get(unit), n);
      return c.getTime(); }
  }
  record Row(String s, String t, int n, Integer k, double x, BigDecimal m, Date d) {}
  static void show(Row row1) throws Exception { %s }
  public static void main(String[] words) throws Exception {
    System.setOut(new java.io.PrintStream(System.out, true, "UTF-8")); %s }
}"""


def some_number(chance, depth):
    if depth == 0:
        return chance.choice(["row1.n % 100", "row1.s.length()", "3", "-2", "11"])
    a, b = (some_number(chance, depth - 1) for _ in range(2))
    forms = ["{} + {}", "{} - {}", "({}) * ({})", "{} - ({})", "({}) / 3 - {}", "-({}) % 5 + {}"]
    if chance.random() < 0.25:
        return f"({some_condition(chance, depth - 1)} ? {a} : {b})"
    return chance.choice(forms).format(a, b)


def some_condition(chance, depth):
    if depth == 0:
        return chance.choice(["row1.k == null", "row1.x > 1", "row1.t.isEmpty()", "true", "false"])
    if chance.random() < 0.3:
        mark = chance.choice(["<", "<=", "==", "!=", ">"])
        return f"{some_number(chance, depth - 1)} {mark} {some_number(chance, depth - 1)}"
    forms = ["{} && {}", "{} || {}", "!({}) && {}", "({}) == !({})", "!({} || {})"]
    return chance.choice(forms).format(*(some_condition(chance, depth - 1) for _ in range(2)))


def translated(folder, expressions):
    item = Item()
    schema = ", ".join(f"c{i}" for i in range(len(expressions)))
    item.maps(item.reads(SCHEMA), schema, *(f'"" + ({e})' for e in expressions))
    data = "".join(";".join("" if v is None else str(v) for v in row) + "\n" for row in ROWS)
    return [line.split(";") for line in item.text(folder, data).splitlines()]


@pytest.mark.slow
def test_against_java(tmp_path):
    chance = random.Random(17)
    expressions = EXPRESSIONS + [f(chance, 3) for f in (some_number, some_condition) * 60]
    prints = "".join(f'System.out.println("" + ({e}));\n' for e in expressions)
    calls = "".join(
        f"show(new Row({java(s)}, {java(t)}, {n}, {'null' if k is None else k}, {x}, "
        f'new BigDecimal("{m}"), TalendDate.parseDate("yyyy-MM-dd HH:mm:ss.SSS", "{d}")));'
        for s, t, n, k, x, m, d in ROWS
    )
    program = write(tmp_path / "Oracle.java", PROGRAM % (prints, calls))
    settings = "-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.timezone=UTC"
    done = run(need_program("java"), *settings, program, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    ours = [value for row in translated(tmp_path, expressions) for value in row]
    results = zip(expressions * len(ROWS), done.stdout.splitlines(), ours, strict=True)
    assert [result for result in results if result[1] != result[2]] == []


def test_talends_routines(tmp_path):
    first_of_march = 'TalendDate.parseDate("yyyyMMdd", "20240301")'
    expected = {
        "StringHandling.LEFT(row1.t, 1) + StringHandling.RIGHT(row1.t, 1)": ["10", "99", ""],
        "StringHandling.RIGHT(row1.t, 0) + StringHandling.LEN(row1.t)": ["2", "1", "0"],
        'StringHandling.LPAD(row1.n + "", 3, "0")': ["007", "0-7", "123"],
        "StringHandling.RPAD(row1.t, 2) + StringHandling.STR('x', 2)": ["10xx", "9 xx", "  xx"],
        'StringHandling.CHANGE(row1.t, "[01]", "b")': ["bb", "9", ""],
        'StringHandling.INDEX(row1.t, "0")': ["1", "-1", "-1"],
        'StringHandling.SQUOTE(StringHandling.FTRIM(" " + row1.t))': ["'10'", "'9'", "''"],
        "routines.Relational.ISNULL(row1.k)": ["false", "true", "false"],
        'TalendDate.getPartOfDate("MONTH", row1.d)': ["0", "11", "1"],
        f'TalendDate.diffDate(row1.d, {first_of_march}, "dd")': ["-29", "-88", "0"],
        f'TalendDate.diffDate({first_of_march}, row1.d, "ss")': ["2591690", "7646400", "0"],
        f"TalendDate.compareDate({first_of_march}, row1.d)": ["1", "1", "1"],
    }
    columns = zip(*translated(tmp_path, list(expected)), strict=True)
    assert dict(zip(expected, map(list, columns), strict=True)) == expected
