from structeval.cli import main

main(prog_name="structeval")
