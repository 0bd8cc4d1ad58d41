from bfcheck.cli.app import main

main()
