from duework.cli import main

main()
