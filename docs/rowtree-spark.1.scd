rowtree-spark(1)

# NAME

rowtree-spark - run a rowtree job on Apache Spark

# SYNOPSIS

*rowtree-spark* _JOB_ _INPUT_ _OUTPUT_ [_OPTION_...]

# DESCRIPTION

Spark reads _INPUT_, a file, folder or wildcard, and partitions and sorts its
rows by the job's outermost group. *rowtree convert* makes each partition's
documents. They appear together in the folder _OUTPUT_, or not at all.

It needs PySpark 4 and PyArrow. Every executor must find rowtree, the job and
_OUTPUT_'s parent folder at the same paths as the driver does.

# OPTIONS

*--action* *create*|*overwrite*
	If _OUTPUT_ exists, *create*, the default, refuses it. *overwrite* replaces
	the whole folder once the job has succeeded.

*--compress*
	Pack each document with gzip, unless the job packs it already.

*--parts* _N_
	How many partitions the groups go into. The default is the number of pieces
	in which Spark reads the input. Rows that need no grouping stay in those.

*--param* _NAME_=_VALUE_
	Set a parameter of the job.

*--master* _URL_, *--conf* _KEY_=_VALUE_
	As for *spark-submit*. Spark's log is silent unless *spark.log.level* is set.

# EXIT STATUS

0 if every row was written, 1 if the run failed, and 2 if the command line is
wrong or the job is wrong or cannot be partitioned.

# SEE ALSO

*rowtree*(1), *rowtree-job*(5)
