! Writes a header and a row, then opens the file for another.
program lines
  open (10, file='a.csv', status='replace')
  write (10, '(a)') 'ID,NOTE', '1,note 1'
  close (10)
  open (10, file='a.csv', position='append')
  write (10, '(a)') '2,note 2'
  close (10)
end program
