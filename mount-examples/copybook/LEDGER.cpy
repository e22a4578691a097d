      * The nightly extract: each account, then its postings.
       01  LEDGER-RECORD.
           05  REC-TYPE              PIC X.
               88  IS-ACCOUNT        VALUE 'A'.
               88  IS-POSTING        VALUE 'P'.
               88  IS-TRAILER        VALUE 'T'.
           05  ACCOUNT.
               10  ACCOUNT-NO        PIC 9(8).
               10  HOLDER            PIC X(24).
           05  POSTING REDEFINES ACCOUNT.
               10  POSTED-ON         PIC 9(8)      COMP-3.
               10  AMOUNT            PIC S9(9)V99  COMP-3.
               10  MEMO              PIC X(21).
           05  TRAILER REDEFINES ACCOUNT.
               10  POSTING-COUNT     PIC 9(9)      COMP.
               10  AMOUNT-SUM        PIC S9(13)V99 COMP-3.
               10  FILLER            PIC X(20).
