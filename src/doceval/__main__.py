from doceval.cli import main

main(prog_name="doceval")
