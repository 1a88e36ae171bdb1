from lineway.cli.main import main

main()
