from certpipe.cli import main

main()
