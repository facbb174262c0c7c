from noticeledger.cli import main

main()
