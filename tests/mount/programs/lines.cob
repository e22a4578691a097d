      * Writes a header and a row, then opens the file for another.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. WRITE-LINES.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT ROWS-FILE ASSIGN TO "./a.csv"
               ORGANIZATION IS LINE SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD ROWS-FILE.
       01 ROW-TEXT PIC X(40).
       PROCEDURE DIVISION.
           OPEN OUTPUT ROWS-FILE
           WRITE ROW-TEXT FROM "ID,NOTE"
           WRITE ROW-TEXT FROM "1,note 1"
           CLOSE ROWS-FILE
           OPEN EXTEND ROWS-FILE
           WRITE ROW-TEXT FROM "2,note 2"
           CLOSE ROWS-FILE
           STOP RUN.
