rowtree(1)

# NAME

rowtree - turn rows into XML documents, through a mounted folder or as a command

# SYNOPSIS

*rowtree mount* _JOB_ _DIR_ [_OPTION_...]++
*rowtree unmount* _DIR_++
*rowtree status* _DIR_ [_INPUT_...] [_OPTION_...]++
*rowtree reload* _DIR_++
*rowtree convert* _JOB_ [_INPUT_...] [*-o* _DIR_] [_OPTION_...]++
*rowtree check* _JOB_ [_SAMPLE_...] [*--html* _FILE_]++
*rowtree init* _SAMPLE_ [_OPTION_...]++
*rowtree import* _JOB.item_ [*--target* _COMPONENT_]++
*rowtree pull* _URL_ _DIR_ [_OPTION_...]++
*rowtree outbox* trace|remember|forget|recall|resend _DIR_ ...++
*rowtree store* verify|backup|resume _DIR_ ...

# DESCRIPTION

A _job_ is an XML file that says how to read rows and which documents to make
of them; see *rowtree-job*(5). A _run_ applies a job to one input. It publishes
all of its documents or none, and they are the same from a mount as from
*convert*.

Messages go to standard error, in this form:

	orders.csv:17: column PRICE: what is wrong; what to do

# OPTIONS

*-h*, *--help*
	List the commands or, after a command, its options and an example.

*--version*
	Print the version.

*--param* _NAME_=_VALUE_
	Set a parameter of the job. Every command that takes a job takes this, any
	number of times.

# COMMANDS

## rowtree mount JOB DIR

Mounts on the empty folder _DIR_, and returns once the mount answers. A file
that is written to _DIR_/input is run when it is closed, and its documents
appear in _DIR_/output. paths.csv, status.csv, rejects.csv, history.csv and
status.html in _DIR_ describe the runs. SIGHUP makes the daemon read the job again.

*--store* _DIR_
	Where inputs and documents are kept. The default is a folder for this mount
	point under $XDG_STATE_HOME/rowtree.

*-f*, *--foreground*
	Stay in the foreground, and log to standard error instead of syslog.

*--on-run* _COMMAND_
	Start _COMMAND_ at least once after each run, with the run's records on its
	standard input and ROWTREE_RUN, ROWTREE_INPUT, ROWTREE_STATE and
	ROWTREE_MOUNT in its environment.

*--on-run-timeout* _TIME_
	Kill that command if it takes longer. By default there is no limit.

*--deliver* _COMMAND_
	Send each document of an outbox with this shell command, one at a time and in
	order. It gets the document on its standard input, and ROWTREE_DOCUMENT (the
	name), ROWTREE_FILE (a copy) and ROWTREE_ATTEMPT in its environment. Exit status 0
	means delivered; 75, that nothing was sent, so it is tried again; and 65, that the
	partner refused it. After that or any other end, the document waits in _DIR_/held
	for a person.

*--deliver-timeout* _TIME_
	Kill the command, and hold its document, after this long: 10m by default.

*--archive* _TIME_
	Keep each run's inputs and documents in _DIR_/archive for this long, such as 90d.

*--approve* _COMMAND_, *--approve-timeout* _TIME_
	As for *convert*. A run that timed out is tried again at the next SIGHUP or
	mount. Where the command's own calls on the mount would wait for its run, they
	fail with EDEADLK.

*--memory* _SIZE_
	As for *convert*. All the runs and the look-up tables share it, and scratch
	files go into the store.

*--log-level* _LEVEL_
	How much to log: *error*, *warning*, *info* (the default) or *debug*.

*-o*, *--options* _OPTION_,...
	Mount options. *allow_other* admits other users under the usual permission
	checks. *uid=*, *gid=* and *umask=* set owners and modes. For /etc/fstab, each
	option above that takes a value can stand here too, as in *store=*_DIR_ or
	*param=*_NAME_=_VALUE_. Put a value that holds a comma in double quotes.

A line for /etc/fstab:

```
/etc/rowtree/acme.xml /srv/acme fuse.rowtree store=/var/lib/rowtree/acme 0 0
```

## rowtree unmount DIR

Waits for the runs that are due and the delivery in flight, then unmounts.

## rowtree status DIR [INPUT...]

Waits for the runs that are due, then prints a table of the named inputs, or of
all. It exits as *convert* would have for the worst of them. The states
*interrupted* and *duplicate* count as failures, and so does an _INPUT_ that is
not there. An input that is *writing*, *waiting*, *empty* or *ignored* counts as
success. With no _INPUT_, held documents are listed too, and count as a failure.

*--no-wait*
	Do not wait for the runs that are due.

*--format* json | prometheus
	Print for a monitor, with runs by state, rejected rows, waiting and held
	documents, the age of the oldest, and the store's free space.

## rowtree reload DIR

Has the mount read its job again, and returns once that is in force. If the job does
not load, it says why and exits 2, and the earlier job stays.

## rowtree convert JOB [INPUT...]

Runs the job with no mount. Each _INPUT_ is a run of its own. It is a file, or
*-* for standard input, which is also the default.

A job with several inputs takes them as _NAME_=_FILE_, which makes one run.
Files given without a name go to the input whose *match* they fit, and those in
which the wildcard stands for the same text make a run together.

Without *-o* or *--inline*, the document goes to standard output as it is made.
Its last bytes are held back until the run has succeeded, so no parser accepts
the XML of a failed run. Fixed-width and CSV output have no such end: check the
exit status. A run that needs a second document fails. Several runs may share
standard output only if they write uncompressed fixed-width text or CSV, with
columns that the job fixes. There is then one header, and the first failure ends
the call.

*-o*, *--output* _DIR_
	Put the documents in _DIR_, and print the paths file: CSV with one row for
	each output record. See *THE OUTPUT FOLDER*.

*--store* _DIR_
	With *-o*, for a job with *once* or {sequence()}: the store that remembers what
	has gone out. A run commits there, and then its documents move to the output
	folder. After a kill, the next call finishes the moves. If that folder was
	replaced meanwhile, it holds the document in the store, and exits 1.

*--inline*
	Print the output records with the documents themselves in their cells. The
	job must write uncompressed UTF-8. A failed run prints nothing.

*--rejects* _FILE_
	List the bad rows in _FILE_, under the header input,line,column,reason,row.
	Standard error then shows only the first 100 of each run. A run whose bad
	rows cannot be listed publishes nothing.

*--approve* _COMMAND_
	With *-o*, hand each finished run to a shell command before anything is
	published, as in --approve 'xmllint --noout --relaxng rules.rng "$@"'. Its
	arguments, "$@", are copies of the documents, at most 500 in a call. A command
	of one word gets them without asking. Any exit status but 0 fails the run, with
	the command's output as the message. For a job that appends, the copy has only
	the new rows.

*--approve-timeout* _TIME_
	Fail the run, and kill the command, if its calls together take longer than
	this: 10m by default.

*--memory* _SIZE_
	How much to hold of the rows and keys that are grouped, sorted or joined: 128M
	by default, and at least 1M. The rest goes to scratch files, and the documents
	are the same. Buffers take some 15 MiB more.

*--status* _FILE_
	List the runs in _FILE_, under the header
	input,state,rows,rejected,documents,finished,message. The state is *done* or
	*failed*. Here and in *--rejects*, _FILE_ is emptied first, unless it is where
	standard output or error goes, as /dev/stderr is.

*--from-folder* _DIR_
	Read the files in _DIR_ that fit the job's *match*, in the byte order of
	their names. Subfolders, and names that start with . or ~$, are left out.
	Finding no file is a warning.

*--match* _GLOB_
	With *--from-folder*: choose by _GLOB_ instead, in any letter case.

*--files-from* _FILE_
	Read the files that _FILE_ lists, one on each line. *-* is standard input.

*-0*, *--null*
	With *--files-from*: the names end in NUL, as those of *find -print0* do.

*--merge*
	Make all the inputs one run. The column \_input is each row's file name.

*--reverse*
	Run a CSV-to-XML path job backwards: read XML, and write CSV. Where several
	steps fit an element, the one with the most fixed attributes reads it.

*-q*, *--quiet*
	When standard error is a terminal, work that takes over a second shows a
	progress bar, and the call ends with a line of totals. This turns off both.

## rowtree check JOB [SAMPLE...]

Checks the job and draws its tree: what repeats, which column feeds each node,
and what the files will be called. A _SAMPLE_, given as an _INPUT_ of *convert*
is, is run as well: its bad rows are reported, and the top of its first
document is shown. No document is written.

*--html* _FILE_
	Also draw the mapping as a page, with the sample's first values. It has no
	script and fetches nothing. A file that is no page is never replaced.

## rowtree init SAMPLE

Prints a job for the columns of a CSV file. With no option, it is a flat path
job that runs as it is. It finds the separator and escapes, titles and footers,
whether there is a header, currencies and the names of months. What it leaves out,
or could not decide, stands in the job as a comment. So does *once*, where a column
looks like a key.

The sample may be a workbook, a .gz or a .zip. Then the job's *match* names its kind.

For an XML sample, it prints a job that writes CSV, with a column for each path.

*--like* _DOC.xml_
	Make a template from an example of the document.

*--schema* _FILE.xsd_
	Make a template of the elements that a schema requires. With an XML sample,
	check each input against it instead.

*--root* _NAME_
	With *--schema*: the root element, if the schema allows several.

*--copybook* _FILE.cpy_
	The sample has records of this COBOL layout. Make a template of the same shape.

*--encoding* _NAME_
	The sample's encoding, if it is not UTF-8, UTF-16 or windows-1252.

*--sheet* _NAME_
	The sheet of a workbook. By default it is the visible one with the most cells.

## rowtree import JOB.item

Print the job for a job of Talend Studio. Whatever has no counterpart is named on
standard error and in a comment. The status is then 3, and the job does not load
until its *<unsettled/>* is taken out. No Java is run, and no password printed.
migrating.md lists what is imported.

*--target* _COMPONENT_
	The output to import, such as tFileOutputXML\_2, if the job has several.

## rowtree pull URL DIR

Moves messages from an AMQP 1.0 queue, amqp://_HOST_/_QUEUE_ or
amqps://_HOST_/_QUEUE_, into files in _DIR_, such as a mount's input folder. A
message is accepted only once its file is synced. A build without Qpid Proton
lacks this command.

*--once*
	Stop when the queue is empty.

*--vhost* _NAME_
	Use this virtual host of RabbitMQ, not the broker's default.

*--suffix* _TEXT_
	End the files' names with _TEXT_. The default is .xml.

*--password-file* _FILE_
	Read the password of the URL's user from _FILE_, not from ROWTREE_PASSWORD.

*--ca-file* _FILE_
	Also trust these certificate authorities.

*--ledger* _FILE_
	Where the ids of delivered messages are kept. The default is under
	$XDG_STATE_HOME/rowtree/pull. A message that cannot be filed stays in the
	queue, and a copy is kept in the folder _FILE_.unfiled.

*--no-join*
	Make a file of each message of a group, instead of one of the whole group.
	That includes the segments that an earlier call left waiting.

## rowtree outbox COMMAND DIR

Here and for *rowtree store*, _DIR_ is a mount or a store. Commands that change
something are recorded, are for the owner and root alone, and work on a full disk.

*trace* _DIR_ _TEXT_
	Tell the story of a key, an input or a document: its file, line, run and repeats,
	and who took or delivered it. Exits 1 if nothing is known.

*remember* _DIR_ _FILE_... [*--job* _JOB_]
	Record the files' keys as sent, and send nothing. With *--none* in place of
	files, say that there are none. The files are read by the job that the store was
	last given, or by _JOB_, whose key is the store's from then on.

*forget* _DIR_ _KEY_...
	Let each key go out again, unless its document waits or is held. A key of several
	columns is a CSV row. No run starts.

*forget* _DIR_ *--before* _DATE_
	Erase the keys and history from before that day, in UTC. A run stays while its
	input is unchanged in input/ or its document waits or is held, and so does a key
	that such a run saw repeated.

*recall* _DIR_ _DOCUMENT_
	For a document that did not arrive, or that the partner refused: remove it, with
	the others of its record, and forget its keys. A key that *remember* was given
	since then stays, with a warning. Like *resend*, it is refused while a dead
	daemon's delivery command still runs.

*resend* _DIR_ _DOCUMENT_
	Put a held or archived document in output/ again, byte for byte, unless it is there
	or its keys were forgotten.

## rowtree store COMMAND DIR

*verify* _DIR_
	Check the databases, documents and inputs. List what is damaged, and then exit 1.

*backup* _DIR_ _DEST_
	Copy the store as of one moment to the new folder _DEST_, while programs go on
	writing.

*resume* _DIR_ [*--sequence* _N_]
	Let the backup of an outbox run. It cannot know what was sent after it, so with
	*once*, *remember* comes first. _N_ is the next {sequence()}, and is required if the
	job has one and files were remembered.

# THE OUTPUT FOLDER

*convert -o* makes _DIR_ if need be. A run writes into a hidden folder there,
.rowtree-stage-XXXXXX, and moves its documents into place once all are
complete. They are on the disk before their paths are printed.

- A run that fails, or gets SIGINT, SIGTERM or SIGHUP, leaves _DIR_ as it was.
- After SIGKILL or a power cut in the midst of the moves, _DIR_ holds some of the
  run's documents, each of them whole. The same user's next run in _DIR_ takes
  them back, and restores the files that they replaced.
- A document replaces a file of the same name from an earlier call, and keeps
  its mode. Other files stay, even those that an earlier call made of the same
  input. With *previous="keep"*, the document takes the first free row index
  instead.
- Within a call, one input never replaces another's document. A run fails rather
  than replace the job, an input or a look-up table.
- With *append="true"*, the rows are added to a copy of the file, which then
  replaces it. The run fails if another program has changed the file meanwhile.
- Calls may share _DIR_. They take turns to publish; those that keep or append
  take turns to run.

# EXIT STATUS

*0*
	Every row was written.

*1*
	A run failed, through bad data or an error of the system.

*2*
	The command line or the job is wrong.

*3*
	Documents were written, and some rows were rejected. For *import*, something is
	left to settle.

With several runs, 1 outranks 3.

# ENVIRONMENT

*NO_COLOR*
	If it is not empty, messages on a terminal have no colour.

*SOURCE_DATE_EPOCH*
	The time that *{now()}* gives, in seconds since 1970.

*TMPDIR*
	Where *convert* and *check* put what does not fit in memory.

*XDG_STATE_HOME*
	Holds the default stores and ledgers. Its default is ~/.local/state.

# EXAMPLES

Draft a job, try it, and convert a file:

```
rowtree init orders.csv > orders.job.xml
rowtree check orders.job.xml orders.csv
rowtree convert orders.job.xml orders.csv > orders.xml
```

Read a folder of XML answers back into one table:

```
rowtree convert --reverse orders.job.xml --from-folder answers > answers.csv
```

# SEE ALSO

*rowtree-job*(5), *rowtree-spark*(1), *fusermount3*(1)
