from bfcheck.cli.main import main

main()
