       01  ACCOUNT.
           05  ACCOUNT-NO     PIC 9(10).
           05  HOLDER         PIC X(30).
           05  CITY           PIC X(20).
           05  BRANCH         PIC 9(4)       COMP.
           05  OPENED-ON      PIC 9(8)       COMP-3.
           05  BALANCE        PIC S9(11)V99  COMP-3.
           05  CREDIT-LIMIT   PIC S9(9)V99   COMP-3.
           05  RATE           PIC S9V9(4)    COMP-3.
           05  LAST-AMOUNT    PIC S9(9)V99   COMP-3.
           05  POSTINGS       PIC S9(9)      COMP.
           05  STATE          PIC X.
           05  FILLER         PIC X(6).
