/* Writes a header and a row, then opens the file for another. */
call stream 'a.csv', 'c', 'open write replace'
call lineout 'a.csv', 'ID,NOTE'
call lineout 'a.csv', '1,note 1'
call stream 'a.csv', 'c', 'close'
call lineout 'a.csv', '2,note 2'
