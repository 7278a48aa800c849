from pltr.cli import main

main()
