      * Writes a batch of signed amounts. The argument "short" leaves
      * out its trailer, as a program that gave up half way would.
       IDENTIFICATION DIVISION.
       PROGRAM-ID. WRITE-BATCH.
       ENVIRONMENT DIVISION.
       INPUT-OUTPUT SECTION.
       FILE-CONTROL.
           SELECT BATCH-FILE ASSIGN TO "./batch.dat"
               ORGANIZATION IS LINE SEQUENTIAL.
       DATA DIVISION.
       FILE SECTION.
       FD BATCH-FILE.
       01 BATCH-LINE PIC X(40).
       WORKING-STORAGE SECTION.
       01 HOW PIC X(5).
       01 HEADER-RECORD.
          05 FILLER PIC X VALUE "H".
          05 FILLER PIC X(10) VALUE "MAY".
       01 DETAIL-RECORD.
          05 FILLER PIC X VALUE "D".
          05 AMOUNT PIC S9(5)V99.
          05 PAYEE PIC X(12).
       01 TRAILER-RECORD.
          05 FILLER PIC X VALUE "T".
          05 DETAILS PIC 9(4) VALUE 0.
          05 TOTAL PIC S9(7)V99 VALUE 0.
       PROCEDURE DIVISION.
           ACCEPT HOW FROM COMMAND-LINE
           OPEN OUTPUT BATCH-FILE
           WRITE BATCH-LINE FROM HEADER-RECORD
           MOVE "Acme & Sons" TO PAYEE MOVE 123.45 TO AMOUNT
           PERFORM WRITE-DETAIL
           MOVE "Bolt" TO PAYEE MOVE -0.10 TO AMOUNT
           PERFORM WRITE-DETAIL
           MOVE "Cog" TO PAYEE MOVE -99999.99 TO AMOUNT
           PERFORM WRITE-DETAIL
           IF HOW NOT = "short"
               WRITE BATCH-LINE FROM TRAILER-RECORD
           END-IF
           CLOSE BATCH-FILE
           STOP RUN.
       WRITE-DETAIL.
           WRITE BATCH-LINE FROM DETAIL-RECORD
           ADD 1 TO DETAILS
           ADD AMOUNT TO TOTAL.
