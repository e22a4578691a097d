rowtree-job(5)

# NAME

rowtree-job - the file that tells rowtree how to read rows and what to write

# SYNOPSIS

```
<job version="1">
  <input>
    <column name="CUSTOMER" path="/orders/customer/@name"/>
    <column name="ITEM"     path="/orders/customer/item" key="true"/>
  </input>
  <output pattern="%f.xml"/>
</job>
```

# DESCRIPTION

A job is an XML file. Its root, *<job>*, has *version*="1" and holds one or more
*<input>*, one *<output>* and any number of *<param>*. It gives the shape of the
XML either by a path on each column, or by a template.

A job is checked against rowtree-job.xsd, which editors can use too. What is
unknown, or has no meaning where it stands, is an error. *rowtree check* shows
how a job was understood. File names in a job are relative to the job.

[[ *To*
:< *See*
|  Read another separator, encoding or dialect
:  CSV input
|  Leave out titles, page heads and footers
:  Lines that are not rows
|  Read .xlsx, .ods, .gz or .zip
:  Workbooks; Packed files
|  Read XML, fixed width, or several kinds of line
:  OTHER INPUT FORMATS
|  Read or write a mainframe's records
:  PACKED AND BINARY RECORDS
|  Take amounts and dates as they are spelt
:  Types
|  Calculate a value, or filter rows
:  EXPRESSIONS
|  Add up, as for VAT or a trailer
:  TOTALS
|  Refuse a wrong row or document
:  CHECKS
|  Shape the XML
:  PATHS; TEMPLATES
|  Join files, or look up a code
:  SEVERAL INPUTS
|  Name, split or compress the documents
:  OUTPUT; Records and names
|  Validate against an XSD
:  XML output
|  Write a bank's flat file
:  Headers, groups and trailers
|  Send each payment once, or number the files
:  ONCE
|  Choose which files run, and when
:  IN A MOUNT

Below, the first value in a list is the default. A size is a number of bytes,
with K, M or G for powers of 1024.

# PARAMETERS

*<param>* declares a *name*, and may give a *default*. Without one it must be
set, by --param _NAME_=_VALUE_. {$_NAME_} puts the value into any attribute, and
into a template's text.

A value is always text: its braces and % signs are not placeholders. In SQL,
write :_NAME_. There, {$_NAME_} is taken only inside quotes, or for a number.

# INPUT

*<input>* holds *<column>* and *<check>* elements, and has these attributes. SEVERAL INPUTS,
FIXED-WIDTH INPUT and IN A MOUNT have more.

*format* = csv | fixed | xml | whole

*encoding*
	UTF-8, another IANA name that iconv knows, or locale for the machine's own.
	It is never guessed. A byte-order mark is dropped at the start of the file,
	and of any row, where joined files leave one. UTF-8's is an error under
	another encoding. XML declares its own.

*on-error* = fail | reject
	With fail, one bad row keeps the whole run from being published. With
	reject, the other rows go out, except that a document with a total or count
	over a bad row is rejected whole. Bad rows are reported either way.

*group* = adjacent | anywhere
	Whether only neighbouring rows can share a parent or a file, or any rows
	can. Groups stand in the order of their first rows. A template's default is
	anywhere, which writes nothing until all is read.

*where*
	A condition: see EXPRESSIONS. Rows that fail it are left out.

*unique*
	Columns, as in "ORDER, LINE". A row is bad if an earlier one of the run has
	the same values there, compared by their types. The message names both lines.
	Rows that *where* leaves out, and rows with no value in any of these columns,
	are passed over. In a joined input whose *where* needs a look-up, or that has a
	*where* above it, "earlier" goes by the order of the parents. In an outbox, each
	append and each *live* interval is a run of its own, and is checked alone: to
	compare runs, see ONCE.

*max-row*
	The longest row that is read. 16M by default, and 1G at most.

*max-unpacked*
	The most that a packed file or a workbook may unpack to. 16G by default.

## CSV input

*separator*
	Up to 8 characters, tab, or bytes that XML cannot hold, as in hex:01. By
	default, whichever of comma, semicolon, tab and | first gives a header with the
	job's columns; with no header, a comma.
	Excel's first line, such as sep=;, is no row. It sets the separator unless
	the job does.

*quote*
	One ASCII character, or none. The default is ".

*escape*
	A character, such as \\, that makes the next one text, in quotes or not, even a
	line end. Before n, r and t it gives LF, CR and tab, as MySQL and PostgreSQL
	write them. *null-text* is matched first.

*unwrap* = false | true
	Reads ="00123", which keeps a spreadsheet from dropping zeros, as 00123, in
	quotes or not.

*header* = true | false
	With false, the cells stand in the order of the job's columns, each name
	once, and every column must be declared.

*trim* = true | false
	Drop the spaces around a value, outside its quotes.

*null-text*
	The text that stands for NULL, such as \\N, in quotes or not. Otherwise no
	cell is NULL; an empty cell is an empty value.

*quoted-null* = true | false
	With false, *null-text* counts only outside quotes. With null-text="" that is
	PostgreSQL's CSV.

*short-rows* = error | pad
	Whether a row that lacks its last cells is bad, or gets empty ones.

The header is the first row, within 100, that names every column the job needs.
Rows above it are skipped with a warning. Names match whatever their case, outer
spaces or Unicode normal form, and an exact match is preferred. Their order is
free, and other columns are ignored.

Lines may end in LF, CRLF or CR. Inside a quoted value, each of these becomes LF.
Rows whose cells are all empty, repeats of the header and a lone Ctrl-Z are
skipped, and not counted. A row is bad if it has
too few cells, extra cells that are not empty, or text after a closing quote. A
quote inside an unquoted value is just text. Values stay as written, 007 and
1.10 too, unless their column has a type. A spreadsheet's line of totals is a
row like any other, unless the next section's attributes leave it out.

NUL bytes after the last line end are dropped with a warning, in fixed width too.
They fail the run of an outbox, since a writer that crashed leaves the same.

Some faults could hide rows, so they fail the run even under reject: a missing
header, one that comes again in another order, bytes that do not decode, a row
past *max-row*, a quote that stays open, and a misplaced quote in a value of
several lines.

## Lines that are not rows

```
<input skip-first="3" skip-lines="^(-{3,}|Page \\d+)" stop-at="^Total,">
```

These look at the text of a CSV or fixed-width line before its cells, so the line
may have any shape. Patterns are PCRE2, and never look inside a quoted value. The
run's message counts the lines that were left out, and so do line numbers.

*skip-first*
	How many lines to leave out at the start, before any header. Blank lines
	count, and so does a line such as sep=;.

*skip-last*
	How many lines that are not blank to leave out at the end; 10,000 at most.

*skip-lines*
	Leaves out every line that the pattern fits.

*stop-at*
	Leaves out the first line that the pattern fits, and all after it.

A missing footer, or a payee called Total, must not hide a payment. So the run
fails if a line that *skip-last* takes, or one after the *stop-at* line, would be a
good row: one with the right cells, which passes its types, checks and *where*. Name
such a footer with *skip-lines*. There is only a warning for the *stop-at* line
itself, and for a line that starts a cell with a letter where the job reads nothing
and every row above has a digit, such as Balance under the dates. Neither attribute
goes with *live* or *<record>*.

## Workbooks

```
<input match="*.xlsx *.csv" sheet="Payments">
```

A CSV job also reads .xlsx, .xlsm and .ods files, and one job serves both a
workbook and its export. The header, *trim*, *null-text* and the lines that are not
rows work as in CSV, where a line's text is its cells joined by commas. A missing
cell is empty, and cells to the right of the header go unread. Messages give the
row as the line, and end with the sheet and the cell.

*sheet*
	The sheet to read, in any letter case. By default it is the one visible sheet
	that has the job's columns or, with no header, any rows. Two such are an error.
	\* reads every sheet, hidden ones too, each with a header of its own.
	Messages and \_input then name it, as in book.xlsx[March].

A column with a type takes a number or date cell as it is, whatever *decimal* and
*date-format* say, and reads a text cell by them. *implied-scale* applies to both.
A number is a date only by a format such as %Y%m%d. As text, the cells are:

- A number: plain, to 15 significant digits, as in 0.3 or 1200000. Its format
  does not round it, and 19% is 0.19. A format of zeros alone, such as 00000, pads
  it. More digits are lost, with a warning, and make the row bad in a key of *once*.
  If the *sql* of a column with *decimal*="," uses it, it has that mark, as in the
  export.
- A date or time: 2024-03-01, 2024-03-01T09:30:00 or 09:30:00, to the
  millisecond. A duration may be 36:00:00.
- A boolean: true or false.
- A formula: its saved value. With none, or with an error such as #N/A, the row is
  bad if the job reads the cell. *null-text*="#N/A" makes that error NULL.
- Merged cells: the value is in the first, and the others are empty, whatever they
  held before. *fill* carries it down.

Hidden rows are read, with a warning. Nothing in a workbook is run or fetched. The
old .xls, the binary .xlsb and encrypted workbooks are refused.

## Packed files

```
<input match="*.csv *.csv.gz *.zip">
```

Every format but whole reads a .gz file, and a .zip in which just one file fits
*match*, in any folder. Where *match* names only packed files, or there is *file*
instead, the zip must hold one file. Hidden files and links do not count.

These rules hold for workbooks too:

- The extension and the first bytes must agree. Otherwise the file is read as
  text, which is what old systems often put in an .xls.
- In a mount or a folder, *match* must name them. The default does not, so that a
  workbook beside its export is not sent as well.
- The file is copied to scratch space, and read once it has ended. So it has no
  appends, and a mount shows its faults in status.csv, not at *close*(2).
- A file that is cut, damaged or encrypted fails the run, even under reject.

# COLUMNS

Each *<column>* of an input has a *name*. Several may have the same one, to use
a cell in several ways. The column \_input, which every input has, is the name
of the row's file.

Templates, SQL, *on* and fields can use a column of a CSV header that is not
declared. Declare a column to give it options or, in a job made of paths, to use
it in *pattern* or pass it through. *rowtree check* marks those that are not
declared, so a misspelt one stands out.

*path*, *key*
	Where the value is written, and whether that element repeats. See PATHS.

*trigger* = false | true
	A change of value starts a new record.

*position*
	Which cell of a CSV row is read, from 1, whatever the header calls it: for
	names that are blank or stand twice. With no header, a column without one
	takes the cell after that of the column before, and the other cells go unread.

*fill* = down
	An empty cell or NULL takes the value above it in its file, before the other
	rules apply. Below a row whose cells could not be read, it makes its row bad.

*value*
	A constant. The column is not read.

*sql*
	Computes the column from the row's others, or from _INPUT_._COLUMN_: see
	EXPRESSIONS. The column's own name means the cell as it was read, as in
	sql="replace(IBAN, ' ', '')"; everywhere else it means the result.

*as* = text | xml | cdata
	Text is escaped. With xml the value is markup already, and the row is bad
	unless it is well-formed. Entities beyond XML's five need a *<doctype>*.

*empty*, *null*
	As on *<output>*, for this column alone.

*required* = false | true
	An empty value or NULL makes the row bad.

*default*
	What stands in for an empty value or NULL.

*max-length*, *too-long* = error | keep-left
	The most characters that a value may have, and whether a longer text makes
	the row bad or is cut.

*unmapped* = error | keep
	*<map>* children, each with *from* and *to*, make a code list. This says what
	becomes of a value that is not in it.

## Types

*type* = text | date | datetime | decimal | integer | boolean
	A value that is not of the type makes the row bad. A boolean is true, yes, y
	or 1, or their opposites, in any case.

*date-format*
	How dates are read: the codes of *strptime*(3), and %f for fractions of a
	second. It must give day, month and year. ISO 8601 is always accepted.
	A date with a time zone, such as 2024-03-01+01:00, keeps its day and loses
	the zone.

*months*
	The twelve names that %b and %B read, in any case, as in "Jan Feb Mär …". The
	default, and what *write-format* writes, is English.

*years-from*
	With 1950, %y is a year from 1950 to 2049. The default is 1969.

*write-format*
	How dates are written, in the codes of *strftime*(3). The default is ISO
	8601, which is also what SQL, joins and conditions see.

*decimal*, *thousands*
	The marks that numbers are read with: a point and none by default. Thousands
	must come in groups of three. Numbers are exact, up to 38 digits.

*symbols*
	Currencies between spaces, as in "€ EUR". Any one of them may stand before or
	after the number, on either side of its sign, with or without spaces.

*scale*, *round* = half-up | half-even
	How many decimals values and their sums are written with. More of them make
	the row bad, unless *round* is given. With no scale a number keeps its
	decimals, so 7.0 and 7.00 make two groups.

*implied-scale*
	How many of the last digits are decimals: with 2, 0012345 is 123.45.

*sign* = overpunch
	The last character carries the sign, as COBOL writes it. This and
	*implied-scale* make a column decimal unless it says otherwise.

# EXPRESSIONS

```
<column name="NET" sql="QTY * [Unit Price]" type="decimal" scale="2"
        round="half-up"/>
```

An expression is written as in SQLite, with a name that has spaces in brackets.
It sees one row, and cannot read files or tables. A mistake in it is an error of
the job, with its place.

Numbers are exact, up to 38 digits; more make the row bad. That holds for the
operators, comparisons, CASE, CAST, IN and BETWEEN, and for abs, sign, round (half
away from zero), ceil, floor, trunc, mod, min, max, coalesce, iif, nullif and
printf. Only functions such as sqrt are inexact, and a column with a number type
refuses their result. To accept one, good to about 15 digits, make it text:
sql="printf('%.2f', sqrt(AREA))".

A quotient stays a fraction until it is rounded or written, so
round(GROSS / 1.19 \* 0.19, 2) is right. One that does not end needs round(), or
*scale* and *round*; a column with no type writes 15 digits of it, with a warning.
Dividing whole numbers drops the remainder, unless an operand or the column has
type decimal. % works on the whole parts, and mod() keeps the fraction. Dividing by
zero gives NULL; *required* makes that a bad row.

A result with a fraction in its making has the fewest decimals that hold it, and
at least one: 100.00 \* 1.1 is 110.0. Give the column a *scale* to fix them. abs,
min, max and coalesce keep their operand's form, and decimal\_add, decimal\_sub and
decimal\_mul keep every decimal. A computed number or date is not read again by the
column's *decimal*, *thousands* or *date-format*. Only text is, as from replace().

An untyped value that is calculated with, or ranked against a number, must be a
number like 1234.50 or the row is bad; an empty one is NULL. Two untyped values
rank as numbers if both are, and else as text. They are equal only as text.

Values of type datetime compare as instants, in UTC if they have no zone. A date
beside one means midnight in that value's zone. date() of a day that does not exist
is NULL. upper and lower know Unicode.

SQLite's other functions are there, apart from those that read the clock or draw
random numbers, and so are these:

_X_ REGEXP _P_, regexp\_replace(_X_, _P_, _TO_), regexp\_extract(_X_, _P_[, _GROUP_])
	Search by a PCRE2 pattern. Every match is replaced, with \\1 in _TO_ for the
	first group. No match extracts NULL. A search that runs away makes the row bad.

lpad(_X_, _N_, _PAD_), rpad(_X_, _N_, _PAD_)
	_X_ filled to _N_ characters, and never cut.

to\_ascii(_X_[, _LANGUAGE_])
	Müller as Muller, or with 'de' as Mueller. A character with no such spelling
	makes the row bad.

url\_encode(_X_)
	_X_ escaped for the path of a URL.

is\_iban(_X_), is\_aba(_X_), is\_gtin(_X_), is\_luhn(_X_)
	Whether form and check digits hold; NULL for no value. An IBAN has capitals, no
	spaces, and its country's length.

now(), in\_zone(_T_, 'Europe/Berlin')
	When the run started; the same instant on that zone's clock.
	date(in\_zone(now(), 'Europe/Berlin')) is the day in Berlin, and time(),
	datetime() and strftime() read that clock too. Any other value with a zone
	they turn into UTC.

# TOTALS

One flat file of invoice lines gives the tax for each rate, and each invoice's sum
of those rounded taxes:

```
<total name="TAX" sql="sum(NET) * RATE / 100" scale="2" round="half-up"/>
<total name="VAT" sql="sum(TAX)" per="RATE" scale="2"/>
<template xmlns:rt="urn:rowtree:template">
  <invoices>
    <invoice rt:each="INVOICE" vat="{VAT}">
      <tax rt:each="RATE" rate="{RATE}" base="{sum(NET)}">{TAX}</tax>
    </invoice>
  </invoices>
</template>
```

A *<total>* in *<output>* is a formula with a *name*. It is worked out wherever it
is used, over the rows that its element sees. It serves as a placeholder, in *rt:if*
and *rt:unless*, in a check, in *equals*, and as a field, which sees its own row and
those joined below it. It may not have the name of a declared column, and it hides
an undeclared one everywhere but in its own aggregates. One that is NULL is omitted.

*sql*
	An expression of aggregates, other totals, and columns that have one value
	among those rows. The aggregates are sum, avg, min and max of any expression,
	count(\*), count(_X_) and count(DISTINCT _X_). Each may be followed by
	FILTER (WHERE _CONDITION_). They pass over NULL and empty values. The sum of no
	rows is 0, and their avg, min and max are NULL. With _INPUT_._COLUMN_ or
	count(_INPUT_.\*), an aggregate goes over the rows joined below.

*per*
	Columns to group the rows by first, wherever they stand. The aggregates then go
	over the groups, and take other totals or these columns. Without *per*, an
	aggregate cannot hold a total.

*type*, *scale*, *round*, *write-format*
	As for a column, but the default type is decimal. Other totals see the rounded
	value. A value that breaks these rules makes its record bad.

# CHECKS

```
<input>
  <check sql="is_iban(IBAN)" column="IBAN">{IBAN} is no IBAN</check>
</input>
<output>
  <total name="ADDED" sql="sum(NET)" scale="2"/>
  <check sql="ADDED = STATED" per="INVOICE">
    Invoice {INVOICE} adds up to {ADDED}, not {STATED}
  </check>
</output>
```

A *<check>* has a condition in *sql*, and as its text the reason to give if that
is false. NULL passes; *required* is for missing values.

In *<input>* it sees one row, which it makes bad. *column* says which column the
message names.

In *<output>* the condition is like a total's, over each record or, with *per*,
each such group in it. If it is false the whole record is bad, and the message names
the group's first line.

For rules that another program holds, see --approve in *rowtree*(1).

# PATHS

A path lists elements from the root, and may end in text() or an attribute. A
step can fix attributes. No other XPath is taken.

```
/orders/order/@id
/orders/order/note/text()          the same as /orders/order/note
book/person/phone[@type="home" and @main="1"]
```

Steps are one element if they agree in parent, name and fixed attributes. Each
node takes one column. Content stands in the order that the job first mentions
it. A prefix needs a *<namespace>*.

## Repetition

The element of the column with *key*="true" is written once for each row. With
no key, that is the deepest element that all the paths share. It can be the root
only with *mode*="row".

Every column belongs to the last element that its path shares with the key's.
Each of those elements stays open while its columns keep their values. When one
changes, the element is closed and written anew, with all that is inside it. A
change in a column of the root starts a new record. Other elements are written
once in each parent, before or after the repeating one as the job has them.

If a parent's values come back later in the file, it is written a second time,
with a warning. *group*="anywhere" brings its rows together instead.

# TEMPLATES

*<template>*, inside *<output>*, holds the document as it should look. Comments
are copied. Indentation is not, except in CDATA or under xml:space="preserve".

```
<template xmlns:rt="urn:rowtree:template">
  <orders count="{count()}">
    <customer rt:each="CUSTOMER" name="{CUSTOMER}" total="{sum(PRICE)}">
      <item rt:each="" n="{position()}">{ITEM}</item>
    </customer>
  </orders>
</template>
```

The root sees all the rows of its record. Any other element sees its parent's,
unless one of these narrows them:

*rt:each*
	Repeats the element: for each row if empty, or else for each combination of
	the columns that it lists, as in "CITY, STREET". Siblings group separately.

*rt:from*
	Makes *rt:each* go over the joined rows of this input, which is one below
	the input of the element's parent.

*rt:order*
	Sorts what *rt:each* makes, as in "DATE, AMOUNT desc": by each column's type,
	and text by code point. No value comes first, and ties stay as they came. The
	rows of one instance must agree in these columns, or the run fails.

*rt:split*, *rt:by*
	Repeats the element for each part of this column, cut at this text and
	trimmed. Inside, the column is the part, and there is no *rt:each*.

*rt:if*, *rt:unless*, *rt:is*
	Keeps the element if this column or total has a value, or unless it has. With
	*rt:is* the value must be that one, compared by type; a boolean needs it, since
	false is a value too. Beside *rt:each*, a column chooses the rows, and a total
	the instances.

*rt:always*="true"
	Writes the element, and so its parents, even if all its placeholders are
	omitted.

## Placeholders

These stand in text and in attributes. Write {{ and }} for braces. A placeholder
does not calculate, and one that looks as if it should gets a warning: use a
computed column, or a *<total>*.

{_COLUMN_}, {_INPUT_._COLUMN_}
	The column's one value among the element's rows. If there are two, the later
	row is bad. A bare name is sought in the innermost *rt:from* input, then in
	each one above it. (If one above declares it with *as*, that one is taken.)

{count()}, {count(_INPUT_.\*)}, {count(_COLUMN_)}
	The number of rows, of an input's joined rows, or of different values.

{sum(_COLUMN_)}, {min(_COLUMN_)}, {max(_COLUMN_)}
	Over the element's rows or, with _INPUT_._COLUMN_, those joined below them.

{position()}
	The repeating element's number, from 1.

{now()}, {now(_FORMAT_)}
	When the run started, in UTC, as ISO 8601 or by *strftime*(3).
	SOURCE\_DATE\_EPOCH overrides the clock.

{id()}
	32 hex digits, the same whenever job, input and record number are. With *once*
	they follow the record's rows, and change after a key is forgotten.

{sequence()}
	The record's number among all that the store has published. See ONCE.

{input()}
	The input file's name.

An element or attribute is left out, fixed text and all, if it has placeholders
and every one of them is omitted (see *empty* and *null*). One with none is
written whenever its parent is.

# SEVERAL INPUTS

The first input's rows make the records. Each later input is joined to an
earlier one. *on-error* and *group* go on the first, and hold for all.

```
<input name="orders"/>
<input name="lines" parent="orders" on="ORDER=ID"/>
<input name="countries" parent="orders" on="CODE=COUNTRY"
       file="countries.csv"/>
```

*name*, *parent*
	This input's name, and that of the one it is joined to.

*on*
	The columns that must agree: "ID", "ORDER=ID" with the parent's on the
	right, or several with commas. If either has a number type, they agree by
	value. A row that joins no parent is bad.

	Under reject, a line with a wrong key is reported, and its invoice goes out
	without it: nothing tells which invoice that is. Use fail where that must
	not happen. A line whose key is empty or unreadable fails the run, if the
	document has a total or count.

*required* = false | true
	A parent that finds no row here is bad too. Set it where an order must never
	go out without its lines.

*optional* = false | true
	The input's file may be absent. In a mount the first input then needs *ready*,
	whose marker says that all the files of the run are there.

*file*
	Makes the input a look-up table, read from this file. Its rows need not join
	any row of *parent*. A mount keeps the table in memory, if it fits, and reads it
	again when the file has changed.

In a job made of paths, the key may be in any input. A column from below or
beside the key's input must have one value for each element that holds it.

# OUTPUT

*format* = xml | fixed | csv

*mode* = aggregate | row
	With row, each row is a record of its own. Otherwise a record lasts until a
	column changes that is a trigger, passes through, is in the pattern, or
	belongs to the root.

*max-rows*, *max-bytes*
	Start a new record before it would pass this many rows, or this size before
	compression. XML is cut only between instances of its one outermost
	repeating element, which must go over the first input. An instance that is
	too large by itself is an error. Totals are for each document.

*encoding*
	UTF-8 or another IANA name. In XML, a character that the set lacks is
	written as a reference; in other formats it makes the row bad.

*bom* = false | true
	Start each document with a byte-order mark. It needs a Unicode encoding.

*skip-empty* = false | true
	Whether an input with no rows goes without a file.

*compress* = none | gzip | zip
	gzip adds .gz to each name, and zip replaces the extension by .zip. A
	document waits in a scratch file until it is zipped.

*previous* = replace | keep
	With keep, no run replaces an earlier document; it takes the next index. Such a
	job is an _outbox_, and can have *once*.

*paths* = relative | absolute
	How the paths file names documents.

*formulas* = escape | keep
	In CSV that rowtree writes, an apostrophe is put before a cell that a
	spreadsheet would run. With keep, CSV output and the paths file go without.

## Records and names

Each record is a row of the _paths file_. Its cells are the *<column>* elements
of *<output>*, and then \_input. By default there is one, named path.

A column with a *path* makes a file, and its cell holds the file's name. The
file has the input columns whose paths start that way, with their ancestors. "/"
takes them all, and is the only choice for a template or a flat format. Paths
can have several roots only in a job with such columns. A column with only a
*name* passes that input column's value through.

*pattern* names the files. It is %f.xml, %f.txt or %f.csv by default, and may
hold folders below the output.

- %f is the input's name, without any .gz or .zip, and then without its extension.
- %% is the output column's position, from 0, and %@ is its name.
- {_COLUMN_} is the column's value, or \_ if it has none.
- {now()}, {id()}, {sequence()} and {input()} are as in a template.

When a name comes up again, \_1, \_2 and so on go before its extension. In a
column's value, a leading dot and characters that are unsafe in file names are
written as %XX. Output columns that share a name leave only the last one's file.

*<index>*, inside *<output>*, adds one document that lists the others, such as a
manifest. It has a *pattern* and holds a *<template>* whose rows are those of
the paths file. A *<column>* in it computes a value from those with *sql*, such
as url\_encode(path). The index is written in the output's style, without its
namespaces, comment, doctype or instructions, and has its own *schema* and
*compress*.

## XML output

*indent*
	A number of spaces (2), tab, or none for a single line.

*newline* = lf | crlf

*declaration* = true | false
	Only UTF-8, UTF-16 and ASCII can do without.

*fragment* = false | true
	Write no declaration, comment or doctype. A file with several roots is
	always a fragment.

*empty* = keep | omit
	Whether an empty value makes a node.

*null* = omit | keep | nil
	Whether NULL makes no node, an empty one, or an element with xsi:nil.

*empty-style* = short | pair
	<a/> or <a></a>.

*invalid-chars* = error | drop | replace
	What a character that XML cannot hold does: make the row bad, vanish, or
	become U+FFFD.

*schema*
	An XSD, from local files only; empty means none. A document that fails it is
	never published. Up to 100 faults are reported, each with the input's line and
	column.

	The validator is libxml2's, which is not always right. Version 2.9.14 passes
	a duplicate xs:ID, an xs:IDREF to no ID, and bad base64. It refuses decimals
	of over 24 digits, dates with spaces around them, and 東京 under the pattern
	\\p{L}, all of which are valid. Where that matters, check the documents with
	another validator too, such as Java's.

In a job made of paths, an element with nothing left in it is left out, unless
it is the root. These children of *<output>* add fixed markup:

*<namespace>*
	Declares *uri* on the root, for *prefix* or else as the default.

*<comment>*, *<doctype>*, *<instruction>*
	Their text goes before the root, in this order. A doctype's text is the
	whole declaration, or what follows "<!DOCTYPE". An instruction has a
	*target*.

*<chunk>*
	Puts the markup in *file*, which is UTF-8, first in the element at *path*.

## Fixed-width and CSV output

Each *<field>* writes the column or total of its *name*. *<other-fields>* stands for the
columns of a CSV header that the job does not name, in the file's order. CSV
output with neither writes the job's columns, and then the others.

A fixed-width field has:

*size*
	Its width. Required.

*pad*, *align* = left | right | center
	The character that fills it, a space by default, and where the value stands.
	Zeros go after a sign. A number that is padded with zeros must be aligned
	right, in input too.

*too-long* = error | keep-left | keep-right | keep-middle | keep-all
	A longer value makes the row bad, is cut, or is written whole and shifts the
	rest of the row.

*<output>* has:

*newline* = lf | crlf | cr | nel | none | rdw | text:_SEPARATOR_
	What ends a row. In fixed width, a value that holds it makes the row bad. For rdw,
	see PACKED AND BINARY RECORDS.

*header*
	Whether the names come first: true for CSV, false for fixed width.

*width* = chars | bytes
	What a size counts. No character is ever split.

*separator*, *quote*, *null-text*
	For CSV: a comma, " and nothing by default.

*decimal*, *thousands*
	The marks that columns with a number type are written with.

*append* = false | true
	*convert -o* adds to a file that is there already, which must end in the job's
	*newline*. Where the columns come from the input's header, the file's header
	must match them. With no header only the inputs of one call are compared, so
	name the fields.

*flush-rows*
	On standard output, pass the rows on after this many.

## Headers, groups and trailers

```
<output format="fixed" length="30" block="10" block-fill="9">
  <line><field size="8" value="1PAYROLL"/></line>
  <repeat each="COMPANY">
    <line><field size="1" value="5"/><field size="16" name="COMPANY"/></line>
    <line each="">
      <field size="1" value="6"/>
      <field size="10" name="AMOUNT" implied-scale="2" pad="0" align="right"/>
    </line>
    <line><field size="7" value="8{count()}"/></line>
  </repeat>
  <line><field size="7" value="9{blocks()}"/></line>
</output>
```

In fixed-width or CSV output, *<line>* is one line of fields, and *<repeat>* holds
lines and other repeats. They are a template in another spelling, and see rows and
totals in the same way. Both take *each*, *from*, *order*, *if*, *unless* and *is*,
which mean what their rt: namesakes do. *group* is then anywhere by default, and
there is no line of names. No line or field is left out for want of a value.

Any *<field>*, in a line or not, can have these:

*value*
	Text with placeholders, in place of *name*. With neither, it is all padding.

*implied-scale*, *sign* = overpunch
	The field is one number, written without its point: with 2, 123.4 is 12340. An
	overpunched last digit is {, A to I, or for a minus }, J to R.

A number that does not fit, or has more decimals, is never cut. Its row is bad or,
for a total or a count, the run fails. Three more placeholders count lines:

{line()}
	The line's number in the file.

{lines()}
	The lines of the nearest *<repeat>*'s instance, or of the file, with those still to
	come.

{blocks()}
	The file's blocks.

Fixed-width *<output>* has:

*length*
	Fills each line with spaces. A line whose fields are longer is an error of the job.

*block*, *block-fill*
	Adds lines of that character, a space by default, until the number of lines is a
	multiple of *block*. They are not counted by {lines()}.

# PACKED AND BINARY RECORDS

```
<input format="fixed" encoding="IBM037" newline="none">
  <column name="ITEM" size="6"/>
  <column name="BALANCE" size="4" usage="packed" implied-scale="2"/>
</input>
```

*usage* = packed | binary
	On a fixed-width column or field: a signed number of *size* bytes, packed as
	COMP-3 in up to 19, or big-endian in up to 8. The column is decimal.

With *usage*, a copybook or *newline*="rdw", sizes count bytes. A record is cut into
fields first, and only its text is decoded. The encoding must write a digit as one
byte. *header* and the attributes that skip lines do not apply.

With *newline*="none", each record has its greatest length. With rdw, four bytes
stand before each, as on z/OS: a length that includes themselves, and two zeros.
Such a record may be as short as its own kind and counts. Otherwise records are
lines, which may lack their trailing spaces only if no field is packed or binary. A
line of UTF-8 that was padded by characters, not bytes, is bad.

A zoned or packed number that is all spaces or all low-values is NULL, and NULL is
written as spaces. A binary number of low-values is 0. One of spaces is NULL if, as a
number, it would have more digits than its picture. NULL cannot be written in binary,
so such a row is bad. Signs are written C and D, or F where there is none; A, B and E
are read too. In ASCII a zoned sign is written as an overpunch, which GnuCOBOL reads
with -fsign=EBCDIC; its own p to y are read too.

A bad digit or sign makes the row bad. The message gives the record's number, the
offset from 0 and the bytes in hex; among the rejects, a record with packed or binary
fields is in hex too. A record that is cut short, or a length word that does not fit
its record, fails the run, since it could hide rows.

## Copybooks

```
<input format="fixed" copybook="LEDGER.cpy" encoding="IBM037" newline="rdw">
  <column name="PAID-ON" type="date" date-format="%Y%m%d"/>
  <record item="CUSTOMER-PART" when="[REC-TYPE] = '1'"/>
  <record item="PAYMENT-PART" when="[REC-TYPE] = '2'" row="true"/>
</input>
```

*copybook* names a COBOL record layout, whose fields are the columns. Declare a
column only to give it options. Only the fields that the job uses are read, and
*rowtree check* shows the offset of each. In SQL, a name with a hyphen needs brackets.

Text loses its trailing spaces and low-values. A number is a decimal with its
picture's scale; declared as text or a date, it keeps its leading zeros. An item
that occurs is _NAME_-1, _NAME_-2 and so on, and NULL beyond its count. A field after
a DEPENDING ON table moves with the count, and a count out of range makes the record
bad. A name that stands twice is _GROUP_._NAME_, by the nearest group that tells them
apart, or else _NAME_ and _NAME_.2. An input of the group's name wins.

*each*
	On *<input>*, makes a row of each occurrence of this item, and of any table
	around it. Its fields have their bare names, beside the record's others. A
	table with no occurrence makes one row of NULLs.

*item*, *when*
	On *<record>*, in place of a tag: a level 01 or an alternative of a REDEFINES, and a
	condition on the copybook's fields. The first that holds decides, and a record that
	fits none is bad. It may be a damaged header, so the rows after it are bad too, until
	the headers whose fields the job uses have come again. Fields outside the kinds are
	read from every record. See Kinds of record. To take one kind alone, *where* will do
	as well.

On *<output>*, *copybook* writes each field from the column or total of its name,
and a FILLER as spaces. Where there are alternatives it writes the first, unless a
*<line>* with no fields names another as its *item*. A value beyond its table's
count makes the row bad. Likewise, CSV output with no fields has a copybook's first
alternatives, or those that are kinds.

The source may be in fixed or free format. These are laid out as IBM does:

- PIC with X, A, 9, S, V and P, up to 38 digits. An edited picture is text.
- DISPLAY with any SIGN clause, and JUSTIFIED.
- COMP-3; and COMP, COMP-4, COMP-5 and BINARY, big-endian in 2, 4 or 8 bytes. Only
  COMP-5 is written beyond its picture's digits.
- Groups, FILLER, REDEFINES, OCCURS and DEPENDING ON.

VALUE, keys, indexes and levels 66 and 88 are passed over. Anything else, such as
SYNC, COMP-1 or COPY, is refused with its line. A record has at most 16 MiB, and a
copybook 65,536 fields.

# OTHER INPUT FORMATS

## Fixed-width input

With *format*="fixed", each column has a *size*, and they follow one another in
the job's order. A column with no size reads the earlier one of its name again.
To pass over a filler, give it a column that the output does not use.
*pad* and *align* say what to strip, on a column or for all on *<input>*.
*width*, *newline*, *null-text* and *trim* are as above, and *header*="true"
skips the first line and its repeats. A line may lack its trailing spaces,
unless it holds a tab. Blank lines, a lone Ctrl-Z and a form feed that starts a
line are skipped. *block-fill* passes over lines of that one character at the end
of the file.

## Kinds of record

Where a CSV or fixed-width file mixes kinds of line, each kind is a *<record>*
that holds its columns. A line starts with its kind's *tag*.

```
<record tag="H"><column name="ORDER"/></record>
<record tag="D" row="true"><column name="PRICE" type="decimal"/></record>
<record tag="T"><column name="TOTAL" equals="{sum(PRICE)}"/></record>
```

A kind with *row*="true" makes rows, and the values of other kinds carry down to
them. A record with no row after it makes a row of its own, if the output takes
any of its values. A template's {count()} counts that row too; to count details
alone, sum a column with sql="PRICE IS NOT NULL".

A column with *equals*, which is {count()}, {sum(_COLUMN_)} or a {_TOTAL_} with no
*per* and no look-up, is a control total over the details. If it is missing or wrong, the run fails. So it does at
filler, such as a line of 9s right after a trailer with the tag 9, unless the
job has *block-fill*, or no use for that trailer's values.

## XML input

With *format*="xml", a column's *path* says where it is read, and each key
element makes a row. A parent with no key element makes one too. A missing node
is NULL, and one that stands twice makes the row bad. An element's value is all
the text inside it that no other column reads; *as*="xml" reads its content as
markup. White space that holds a line break is dropped from around a value,
unless *trim* is false; between the words of two child elements it becomes one
space. A *<namespace>* inside *<input>* binds a prefix, and names match by URI.
Nothing external is ever loaded.

```
<namespace uri="urn:iso:std:iso:20022:tech:xsd:camt.053.*"/>
<column name="OPENING" path='/Doc/Stmt/Bal[Tp/Cd="OPBD"]/Amt'/>
<column name="TOWN" path="/Doc/Stmt/Ownr/AdrLine[2]"/>
<column name="REF" path="/Doc/Stmt/Ntry/@ref" key="true" sql="upper(REF)"/>
<column name="TEXT" path="/Doc/Stmt/Ntry/Ustrd" joined-by=" "/>
```

A step beside or below the key can be chosen by the text of an element or attribute
below it, which may come after the value, or by its place among its like. Two that
fit make the row bad. To choose among the rows themselves, use *where*. A final \*
in a namespace fits every version. In the *sql* of a column with a path, its own
name is the node's value.

*joined-by*
	On a column: a node that stands several times gives its values, with this
	text between them. None gives NULL.

*schema*
	On *<input>*: an XSD. A document that fails it fails the run, with its line.
	An empty name means none.

A path that matches nothing in a file is a warning, which names the nearest path
that is there. No tag, comment or CDATA section may be longer than *max-row* or
10 MB, whichever is more.

XML output with no template writes each column to the path it was read from, so
those paths cannot choose, and their namespaces cannot end in \*.

*rowtree convert --reverse* makes such a job out of a CSV-to-XML path job. It
prints the columns that have a path, constants aside, with their values as they
stand in the XML.

## Whole files

With *format*="whole", a file is one row with the columns FileName and Record,
its whole text. *qualified*="true" makes FileName a full path.

# ONCE

```
<output previous="keep" once="PAYMENT_ID" pattern="pay-{sequence()}.xml">
```

*once* names the columns of the first input that identify what is sent: its _key_.
The store remembers each key, so a copy, a new name, a mended file or an export that
overlaps the last one sends nothing twice. The job needs a mount, or *convert --store*.

Keys compare by their columns' types. Give a numeric key *type*="integer": as text, the
42 that a spreadsheet makes of 0042 is a new key. *once* implies *unique* on the same columns,
unless the input has its own, as in once="INVOICE" with unique="INVOICE, LINE". A
_unit_ is the rows of a run that pass *where* and share a key, with their joined rows.

[[ *The unit's key*
:< *What happens*
|  Is new
:  It goes out.
|  Has gone out, with the same values
:  It is left out, and counted as repeated.
|  Has gone out, with other values
:  Its rows are bad.
|  Is in a held document
:  Its rows are bad.
|  Has an empty or NULL part
:  The row is bad.

The values compared are the typed cells that both the earlier job and this one read,
in any order of rows. Look-up tables, parameters, and the file's name, encoding and
line ends do not count.

A unit goes out whole or not at all, in one record. *max-rows* cuts between units,
and a unit that would fall into two records fails the run. Under reject, a bad row
rejects its unit and no other, and totals are taken after that. So a clerk can mend
the file in place and save it: only the mended rows go out.

Where a unit can have several rows, *live* is an error. A bad row whose key cannot be
read then fails the run even under reject, and so does an append that adds to a unit
that has gone out. A fault that shows only as such a unit is written, such as two
values for one element, rejects its whole record.

Two things must not get one key. So a column of the key takes no *default*, *fill* or
*too-long*. A key is bad if it has over 1,000 bytes, white space at either end, or
the form 1.23457E+11, in which a spreadsheet has lost digits. The store records how the key is made.
Until *rowtree outbox remember* has told it what was sent, it refuses a job that changes
or drops the key, and a first key after it has published without one.

{sequence()} numbers the records of an outbox, with no gap and no repeat. The documents
of one record share its number. Runs that use it or *once* take turns.

*sequence-from*
	The first number, 1 by default. Raising it later skips ahead.

# IN A MOUNT

These attributes of *<input>* say which files are run, and when.

*match*
	Names with \* and ?, parted by spaces, in any letter case. The default is
	\*.csv \*.tsv \*.txt \*.dat for CSV, \*.txt \*.dat for fixed width, \*.xml for
	XML, and \* for whole files. If several inputs arrive as files, each one's
	default starts with its name, and files make one run when their wildcards
	stand for the same text. A name that fits two goes to the closer fit.

*ready*
	A suffix such as .done. Then x.csv waits for x.csv.done or x.done.

*live*
	A time such as 500ms, 1s or 5m. Whole rows are published that often while a
	writer still has the file open.

# LIMITS

A job has at most 4 MiB, 64 inputs and 16,384 columns. Paths and templates go
128 elements deep, brackets in an expression 50, and totals made from totals 64.
An expression has at most 64 KiB, and 1,000 operators in a chain. A file name has
at most 255 bytes, and a whole file 1 GiB. XML input has at most 1,000 attributes
in an element, and 100,000 different names in a document. A zip or a workbook has
at most 65,535 entries, and a sheet four million merged ranges.

Rows and documents are not limited: what does not fit in --memory goes to disk.

# SEE ALSO

*rowtree*(1)
